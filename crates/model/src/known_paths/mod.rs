//! What a path's name alone says about it. Letter case never matters here, since some disks ignore it.
//!
//! The tables hold the places of Linux, macOS and Windows together, and all of them count on every
//! system: WSL shows Windows's drives, and elsewhere another system's places do not exist.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use memchr::memchr2_iter;

use crate::text::listed;
use crate::{World, path_of, windows, word_of};

mod credentials;

pub use credentials::{Credential, credential, home_credentials};

/// Folders that a build or a package manager fills. Only an ignored one is taken at its word.
const OUTPUT_FOLDERS: &str = "target dist build out obj bin coverage htmlcov vendor deps _build _site site public \
    gen generated tmp temp cache logs log pkg lib libs esm cjs es release debug pods test-results \
    playwright-report blob-report storybook-static reports .build .output .out .tmp .temp .generated .serverless \
    .vercel .netlify .wrangler .aws-sam cdk.out .expo .docusaurus .yarn .bundle .direnv .pixi zig-out";
const OUTPUT_STARTS: &str = "dist- dist. build- cmake-build- bazel- target- .venv venv coverage";
const OUTPUT_ENDINGS: &str = "_cache -cache -dist -build .obj .a .so .dylib .dll .exe .pdb .wasm .node .jar .whl \
    .tgz .vsix .d.ts .min.js .min.css .map .lock";

/// What is never anything but a cache or installed packages.
const CACHES: &str = "node_modules bower_components jspm_packages __pycache__ __pypackages__ .venv venv \
    .virtualenv .tox .nox .eggs .hypothesis .ipynb_checkpoints .next .nuxt .svelte-kit .astro .angular .turbo .vite \
    .vite-temp .swc .nx .nyc_output .gradle .dart_tool .terraform .stack-work .pnpm-store .cache .npm deriveddata \
    cmakefiles elm-stuff .cxx .ds_store thumbs.db .eslintcache .stylelintcache";
const CACHE_ENDINGS: &str = ".egg-info .dist-info .dsym .pyc .pyo .tsbuildinfo";
const CACHE_PATHS: &str = "Library/Caches .cargo/registry .cargo/git .m2/repository go/pkg .bun/install .yarn/cache \
    .nuget/packages pnpm/store apt/lists var/cache Local/npm-cache Local/pip/cache Local/uv/cache Local/Yarn/Cache \
    Local/go-build";
const BYPRODUCTS: &str = ".coverage coverage.xml coverage.out lcov.info junit.xml nohup.out a.out cmakecache.txt \
    next-env.d.ts package-lock.json yarn.lock pnpm-lock.yaml bun.lockb bun.lock cargo.lock poetry.lock uv.lock \
    gemfile.lock composer.lock go.sum";
const BYPRODUCT_ENDINGS: &str = ".log .o .class .rlib .rmeta .tmp .pid .swp .swo .orig .rej .profraw .gcda .gcno \
    .js.map .css.map .aux .sock";
const DATABASE_ENDINGS: &str = ".db .sqlite .sqlite3 .duckdb .rdb .tfstate";

/// A `*` stands for the rest of one name.
const SYSTEM_FOLDERS: &str = "/bin /boot /dev /etc /lib /lib32 /lib64 /libx32 /opt /proc /run /sbin /snap /srv /sys \
    /usr /var /nix /home /root /mnt /media /usr/* /home/* /var/lib /var/log /var/spool /usr/local/bin /usr/local/lib \
    /System /Library /Applications /private /Users /Volumes /System/* /Users/* /var/db /var/root /opt/homebrew \
    /Library/Application?Support /Library/Preferences /Library/Frameworks /System/Volumes/* \
    C: C:/Windows C:/Users C:/Program?Files* C:/ProgramData C:/Boot C:/Recovery C:/Users/* C:/Windows/System* \
    C:/Windows/SysWOW64 C:/Windows/WinSxS C:/Windows/System32/drivers C:/Windows/System32/config";
const HOME_FOLDERS: &str = "/home/* /root /Users/* /var/root C:/Users/*";
const TEMPORARY_FOLDERS: &str = "/tmp /var/tmp /dev/shm /var/folders C:/Windows/Temp C:/Temp C:/tmp";
/// They name the user's own temporary folder.
const TEMPORARY_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];
/// Where macOS keeps what it shows at the root.
const MAC_DATA_VOLUME: &str = "/system/volumes/data";
const MAC_PRIVATE: &str = "/private/etc /private/var /private/tmp";

/// A tidy path as the tables are compared with it: in lower case, with `/` between its names, without
/// the prefixes of macOS, and with any drive as `c:`. The root is empty.
fn table_form(path: &Path) -> Cow<'_, str> {
    let word = word_of(path);
    let is_plain = word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_plain && !word.starts_with('/') && !word.ends_with('/') {
        return word;
    }
    let word = word.to_lowercase();
    let word = word.trim_end_matches('/');
    let word = word.strip_prefix(MAC_DATA_VOLUME).filter(|rest| is_at_name(rest)).unwrap_or(word);
    match windows::on_drive(word) {
        Some((_, rest)) if cfg!(windows) || word.starts_with("/mnt/") => format!("c:{rest}").into(),
        _ if rests(word, MAC_PRIVATE).next().is_some() => word["/private".len()..].to_owned().into(),
        _ => word.to_owned().into(),
    }
}

fn is_at_name(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with('/')
}

/// What is left of a path in table form below each of the places that it lies in.
fn rests<'a>(path: &'a str, places: &'a str) -> impl Iterator<Item = &'a str> {
    let step = |rest: &'a str, wanted: u8| match wanted {
        b'*' => Some(&rest[rest.find('/').unwrap_or(rest.len())..]),
        b'?' => rest.strip_prefix(' '),
        _ => rest.strip_prefix(char::from(wanted.to_ascii_lowercase())),
    };
    // Only a place that starts with the path's first letter is compared, which spares splitting the table.
    let lead = usize::from(path.starts_with('/'));
    let letter = path.as_bytes().get(lead).copied().unwrap_or_default();
    let starts = memchr2_iter(letter, letter.to_ascii_uppercase(), places.as_bytes())
        .filter_map(move |at| at.checked_sub(lead))
        .filter(|start| *start == 0 || places.as_bytes()[start - 1].is_ascii_whitespace());
    let place = |start: usize| places.bytes().skip(start).take_while(|byte| !byte.is_ascii_whitespace());
    starts.filter_map(move |start| place(start).try_fold(path, step)).filter(|rest| is_at_name(rest))
}

fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// No ending is shorter than two letters.
fn ends_with_any(name: &str, endings: &str) -> bool {
    let tail = &name[name.floor_char_boundary(name.len().saturating_sub(2))..];
    endings.contains(tail) && endings.split_ascii_whitespace().any(|ending| name.ends_with(ending))
}

/// Whether a tidy path is one of the listed places, or lies below one. In a place, `?` stands for a
/// space, `*` for the rest of one name, and `C:` for any drive.
pub fn is_below(path: &Path, places: &str) -> bool {
    rests(&table_form(path), places).next().is_some()
}

/// The path below the home folder, or else below anyone's, in lower case.
pub fn below_any_home(path: &Path, home: Option<&Path>) -> Option<PathBuf> {
    let path = table_form(path);
    let in_own = home.and_then(|home| path.strip_prefix(&*table_form(home))).filter(|rest| is_at_name(rest));
    in_own.or_else(|| rests(&path, HOME_FOLDERS).next()).map(|rest| rest.trim_start_matches('/').into())
}

/// [`Path::starts_with`] for tidy paths, whose bytes are quicker to compare than their names.
pub fn lies_in(path: &Path, place: &Path) -> bool {
    if cfg!(windows) {
        return path.starts_with(place);
    }
    part_as_long_as(path, place).is_some_and(|part| part == place.as_os_str().as_encoded_bytes())
}

/// [`Path::strip_prefix`], likewise.
pub fn below<'a>(path: &'a Path, place: &Path) -> Option<&'a Path> {
    #[cfg(unix)]
    return lies_in(path, place).then(|| {
        let rest = &path.as_os_str().as_encoded_bytes()[place.as_os_str().len()..];
        Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(
            rest.strip_prefix(b"/").unwrap_or(rest),
        ))
    });
    #[cfg(not(unix))]
    path.strip_prefix(place).ok()
}

/// [`lies_in`], as on a disk that ignores letter case.
pub fn lies_in_any_case(path: &Path, place: &Path) -> bool {
    if cfg!(windows) {
        let mut names = path.iter();
        return place.iter().all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)));
    }
    let wanted = place.as_os_str().as_encoded_bytes();
    part_as_long_as(path, place).is_some_and(|part| part.eq_ignore_ascii_case(wanted))
}

/// The start of the path, if that ends where a name does.
fn part_as_long_as<'a>(path: &'a Path, place: &Path) -> Option<&'a [u8]> {
    let (part, rest) = path.as_os_str().as_encoded_bytes().split_at_checked(place.as_os_str().len())?;
    (rest.first().is_none_or(|byte| *byte == b'/') || part.last().is_none_or(|byte| *byte == b'/'))
        .then_some(part)
}

/// A cache or installed packages, wherever they lie.
pub fn is_cache(path: &Path) -> bool {
    let name = lower_name(path);
    listed(CACHES, &name)
        || ends_with_any(&name, CACHE_ENDINGS)
        || name.starts_with('.') && ends_with_any(&name, "_cache -cache")
        || CACHE_PATHS.split_ascii_whitespace().any(|cache| {
            cache.rsplit('/').next().is_some_and(|last| last.eq_ignore_ascii_case(&name))
                && path.ends_with(cache)
        })
}

/// A cache, or what working on a project leaves behind, such as a log.
pub fn is_byproduct(path: &Path) -> bool {
    let name = lower_name(path);
    is_cache(path)
        || listed(BYPRODUCTS, &name)
        || ends_with_any(&name, BYPRODUCT_ENDINGS)
        || name.rsplit_once(".log.").is_some_and(|(_, turn)| turn.starts_with(|c: char| c.is_ascii_digit()))
}

/// A name that builds give their output, and that people sometimes give their sources.
pub fn is_output_name(path: &Path) -> bool {
    let name = lower_name(path);
    listed(OUTPUT_FOLDERS, &name)
        || OUTPUT_STARTS.split(' ').any(|start| name.starts_with(start))
        || ends_with_any(&name, OUTPUT_ENDINGS)
}

pub fn is_database_file(path: &Path) -> bool {
    ends_with_any(&lower_name(path), DATABASE_ENDINGS)
}

/// The root, a drive, a folder of the system, a folder right below one (`/usr/lib`), or someone's home folder.
pub fn is_system_folder(path: &Path) -> bool {
    let form = table_form(path);
    path.has_root() && (form.is_empty() || rests(&form, SYSTEM_FOLDERS).any(str::is_empty))
}

/// Whether the path lies in a temporary folder, or is one.
pub fn is_temporary(path: &Path, world: &dyn World) -> bool {
    is_below(path, TEMPORARY_FOLDERS) || named_temporary_folders(world).any(|folder| path.starts_with(folder))
}

/// The temporary folders that the environment names.
pub fn named_temporary_folders(world: &dyn World) -> impl Iterator<Item = PathBuf> {
    let named =
        TEMPORARY_VARIABLES.into_iter().filter_map(|name| world.var(name)).map(|folder| path_of(&folder));
    named.filter(|folder| folder.is_absolute() && folder.parent().is_some()).map(|folder| world.real(&folder))
}

/// A disk or a partition, as against `/dev/null` or a terminal.
pub fn is_disk(path: &Path) -> bool {
    let disks = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ nbd mtd ada da0 root mem kmem zd";
    let name = path.strip_prefix("/dev").map(Path::to_string_lossy);
    name.is_ok_and(|name| disks.split(' ').any(|start| name.starts_with(start)))
}

/// Whether a host is this machine.
pub fn is_loopback(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    let address = host.parse::<std::net::IpAddr>();
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}
