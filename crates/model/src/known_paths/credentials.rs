//! Where credentials are kept. [`is_below`] gives the form of a place.

use std::path::{Path, PathBuf};

use super::{below_any_home, ends_with_any, is_below, is_cache, lower_name, rests, table_form};
use crate::text::listed;

/// Below a home folder.
const IN_HOME: &str = ".ssh .aws/credentials .aws/sso/cache .aws/cli/cache .gnupg .kube/config .docker/config.json \
    .netrc _netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .mylogin.cnf .vault-token .password-store .azure \
    .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .terraformrc \
    .pulumi/credentials.json .fly/config.yml .s3cfg .boto .oci .databrickscfg .kaggle/kaggle.json \
    .m2/settings-security.xml .microsoft/usersecrets .mozilla/firefox .claude/.credentials.json .codex/auth.json \
    .gemini/oauth_creds.json .qwen/oauth_creds.json .copilot/config.json .pi/agent/auth.json .kimi-code/credentials \
    .cline/data/settings/providers.json .cline/data/secrets.json .cache/huggingface/token \
    .local/state/tollbar/snapshots Library/Keychains Library/Cookies Library/Containers/com.apple.Safari \
    Library/Group?Containers/2BUA8C4S2C.com.1password";
/// Where programs keep their settings below a home folder, on Linux, macOS and Windows.
const SETTINGS_FOLDERS: &str =
    ".config .local/share Library/Application?Support Library/Preferences AppData/Roaming AppData/Local";
/// Below any of those.
const IN_SETTINGS: &str = "git/credentials gcloud gh/hosts.yml GitHub?CLI/hosts.yml glab-cli/config.yml op sops \
    rclone/rclone.conf doctl keyrings gnupg pypoetry/auth.toml containers/auth.json opencode/auth.json github-copilot \
    com.vercel.cli/auth.json netlify/config.json .wrangler/config helm/registry/config.json composer/auth.json \
    postgresql/pgpass.conf terraform.d/credentials.tfrc.json terraform.rc stripe/config.toml hcloud/cli.toml \
    configstore/firebase-tools.json 1Password Bitwarden Bitwarden?CLI google-chrome Google/Chrome chromium \
    microsoft-edge Microsoft?Edge Microsoft/Edge BraveSoftware vivaldi Opera?Software com.operasoftware.Opera \
    Arc/User?Data Firefox/Profiles Mozilla/Firefox Thunderbird/Profiles Microsoft/Credentials Microsoft/Protect \
    Microsoft/Vault Microsoft/Crypto Microsoft/UserSecrets";
/// Anywhere below a settings folder: what Chromium, Electron, Firefox and VS Code keep logins in.
const LOGIN_FILES: &str = "login?data* cookies cookies.sqlite logins.json key4.db state.vscdb";
/// In the name of a file below a settings folder, these suggest a credential.
const TELLING_WORDS: &str = "auth oauth credential credentials creds token tokens secret secrets key keys apikey \
    password passwords session account accounts hosts login mcp config settings";
const SETTINGS_ENDINGS: &str = "json jsonc toml yml yaml ini cfg conf config txt xml plist";
const OF_SYSTEM: &str = "/etc/shadow /etc/shadow- /etc/gshadow /etc/master.passwd /etc/ssl/private /etc/kcpassword \
    /etc/krb5.keytab /Library/Keychains /var/db/dslocal /var/db/shadow /var/db/SystemKey C:/Windows/NTDS \
    C:/Windows/System32/config/SAM C:/Windows/System32/config/SECURITY C:/Windows/System32/config/SYSTEM";
/// Stores that a variable may move to any folder.
const STORE_ENDINGS: &str = "containers/auth.json pypoetry/auth.toml";
const KEY_FILES: &str = "id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk";
const KEY_ENDINGS: &str = ".p12 .pfx .ppk .jks .keystore .kdbx .keychain .keychain-db";
const MAYBE_KEY_ENDINGS: &str = ".pem .key .p8 credentials.json service-account.json .npmrc .netrc .pypirc";
const TEMPLATE_WORDS: &str = "example examples sample template tmpl tpl dist defaults default schema";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Credential {
    /// A private key or a credential store.
    Store,
    /// Holds a secret or does not: the content decides.
    Dotenv,
    /// A name that keys share with certificates and plain settings: the content decides.
    Possible,
}

pub fn credential(path: &Path, home: Option<&Path>) -> Option<Credential> {
    let name = lower_name(path);
    let in_home = home
        .and_then(|_| below_any_home(path, home))
        .map(|path| table_form(&path).into_owned())
        .unwrap_or_default();
    let in_settings = rests(&in_home, SETTINGS_FOLDERS).find_map(|rest| rest.strip_prefix('/'));
    let lies_in = |path: &str, places| rests(path, places).next().is_some();
    let is_in_store = |rest: &str| {
        lies_in(rest, IN_SETTINGS) || lies_in(&name, LOGIN_FILES) && !path.ancestors().any(is_cache)
    };
    if lies_in(&in_home, IN_HOME) || in_settings.is_some_and(is_in_store) {
        let is_public =
            name.ends_with(".pub") || name.starts_with("known_hosts") || name.starts_with("authorized_keys");
        let is_settings = lies_in(&in_home, ".ssh/config .ssh/config.d")
            || name.ends_with(".conf") && !listed("rclone.conf pgpass.conf", &name);
        return (!is_public && !is_settings).then_some(Credential::Store);
    }
    let host_key = name.starts_with("ssh_host_") && name.ends_with("_key");
    if host_key
        || name.starts_with("auth.") && STORE_ENDINGS.split(' ').any(|ending| path.ends_with(ending))
        || listed(KEY_FILES, &name)
        || ends_with_any(&name, KEY_ENDINGS)
        || is_below(path, OF_SYSTEM)
    {
        return Some(Credential::Store);
    }
    if name.starts_with(".env.") || name.ends_with(".env") || listed(".envrc .dev.vars", &name) {
        return (!name.split('.').any(|word| listed(TEMPLATE_WORDS, word))).then_some(Credential::Dotenv);
    }
    (ends_with_any(&name, MAYBE_KEY_ENDINGS) || in_settings.is_some() && is_telling(&name))
        .then_some(Credential::Possible)
}

fn is_telling(name: &str) -> bool {
    let (stem, ending) = name.trim_start_matches('.').rsplit_once('.').unwrap_or((name, "txt"));
    listed(SETTINGS_ENDINGS, ending)
        && stem.split(['.', '-', '_', ' ']).any(|word| listed(TELLING_WORDS, word))
}

/// The places of a home folder's credential stores that lie in `folder`, whether they exist or not.
pub fn home_credentials(home: &Path, folder: &Path) -> Vec<PathBuf> {
    let below = |base: &Path, places: &'static str| {
        let base = base.to_owned();
        places.split_ascii_whitespace().map(move |place| base.join(crate::path_of(&place.replace('?', " "))))
    };
    // Most folders that are read lie nowhere near a store.
    let is_near = match folder.strip_prefix(home).map(|rest| rest.iter().next()) {
        Ok(Some(name)) => {
            [IN_HOME, SETTINGS_FOLDERS].iter().any(|places| places.contains(&*name.to_string_lossy()))
        }
        _ => home.starts_with(folder),
    };
    if !is_near {
        return Vec::new();
    }
    let in_settings = below(home, SETTINGS_FOLDERS).flat_map(|settings| below(&settings, IN_SETTINGS));
    below(home, IN_HOME).chain(in_settings).filter(|store| store.starts_with(folder)).collect()
}
