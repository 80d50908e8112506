//! Large files, binary files, archives and Git LFS, and the limits on them.

use tollbar_model::limits::secrets::{
    ARCHIVE_BYTES, ARCHIVE_DEPTH, FILE_BYTES, FINDINGS_PER_FILE, WINDOW_BYTES,
};
use tollbar_testkit::Sandbox;

use crate::{check, key, leak, project, scan, sh, verdict};

#[track_caller]
fn python(sandbox: &Sandbox, script: &str) {
    let script = format!(
        "import gzip, io, lzma, sqlite3, tarfile, zipfile, zlib\nLEAK = {:?}.encode()\n{script}",
        leak(1)
    );
    let ran = sandbox.run("python3", &["-c", &script], "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
}

#[test]
fn a_key_at_any_edge_of_a_window_is_found_once_on_its_line() {
    const MARGIN: usize = 40 << 10;
    let sandbox = project();
    let mut text = vec![b' '; WINDOW_BYTES + 100];
    let edges = [WINDOW_BYTES - 2 * MARGIN, WINDOW_BYTES - MARGIN, WINDOW_BYTES];
    for (seed, edge) in (1..).zip(edges) {
        text[edge - 25..][..leak(seed).len()].copy_from_slice(leak(seed).as_bytes());
    }
    sandbox.write("dump.sql", text);
    check(&sandbox, &["dump.sql"], &["dump.sql:1", "dump.sql:2", "dump.sql:3"]);
}

#[test]
fn an_object_too_large_for_memory_is_streamed() {
    let sandbox = project();
    sandbox.write("dump.db", [vec![0; FILE_BYTES as usize], leak(1).into()].concat());
    sandbox.git(&["-c", "core.compression=1", "add", "."]);
    check(&sandbox, &["--staged"], &["dump.db:1"]);
}

#[test]
fn marked_keys_are_found_in_binary_files_and_images_stay_quiet() {
    let sandbox = project();
    python(
        &sandbox,
        "db = sqlite3.connect('a.db'); db.execute('create table t(k)'); db.execute('insert into t values (?)', [LEAK.decode()]); db.commit()",
    );
    let mut noise = vec![0; 200_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    sandbox.write("logo.png", [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &noise].concat());
    let ran = scan(&sandbox, &[".", "--format=json"]);
    assert_eq!(
        (ran.json()["findings"].as_array().unwrap().len(), &ran.json()["findings"][0]["path"]),
        (1, &"a.db".into())
    );
    assert_eq!(ran.stderr, "");
}

#[test]
fn archives_are_opened_by_what_they_hold_and_an_old_member_stays_old() {
    let sandbox = project();
    let build = |extra: &str| {
        let script = format!(
            "inner = io.BytesIO()
with zipfile.ZipFile(inner, 'w', zipfile.ZIP_DEFLATED) as z: z.writestr('src/a.py', b'\\n' + LEAK); {extra}
with tarfile.open('backup', 'w:gz') as t:
    info = tarfile.TarInfo('./in.zip'); info.size = len(inner.getvalue()); t.addfile(info, io.BytesIO(inner.getvalue()))"
        );
        python(&sandbox, &script);
        sandbox.git(&["add", "."]);
    };
    build("pass");
    for mode in [".", "--staged"] {
        let ran = scan(&sandbox, &[mode]);
        assert!(ran.stdout.starts_with("backup!in.zip!src/a.py:2: aws-access-key"), "{ran:?}");
    }
    assert!(scan(&sandbox, &["--staged"]).stdout.contains("git restore --staged backup "));
    sandbox.commit_all("Leak");
    build("z.writestr('.env', 'REGION=north')");
    assert_eq!(scan(&sandbox, &["--staged", "--format=json"]).json()["findings"][0]["member"], "in.zip!.env");
    check(&sandbox, &["--staged"], &["backup:1"]);
}

#[test]
fn xz_data_and_the_compressed_parts_of_a_document_are_read() {
    let sandbox = project();
    python(
        &sandbox,
        r"open('a.py.xz', 'wb').write(lzma.compress(LEAK * 2))
part = lambda kind, data: b'1 0 obj <</Subtype/' + kind + b'>> stream\n' + zlib.compress(data) + b'endstream\n'
open('a.pdf', 'wb').write(b'%PDF-1.4\n' + part(b'Image', bytes(200 << 20)) + part(b'XML', LEAK * 2))",
    );
    for (file, place) in [("a.py.xz", "a.py.xz:1"), ("a.pdf", "a.pdf!part-1:1")] {
        let ran = scan(&sandbox, &[file]);
        assert!(ran.code == Some(1) && ran.stdout.starts_with(place), "{ran:?}");
    }
}

#[test]
fn a_payload_that_is_damaged_anywhere_is_read_to_an_end() {
    let sandbox = project();
    python(
        &sandbox,
        r"data = lzma.compress(b'some text, and then some more text\n' * 9)
for at in range(len(data)):
    for bit in 1, 16: open(f'{at}-{bit}.sh', 'wb').write(b'#!/bin/sh\n\0' + data[:at] + bytes([data[at] ^ bit]) + data[at + 1:])",
    );
    check(&sandbox, &["."], &[]);
}

#[test]
fn lfs_content_is_read_where_the_clone_has_it() {
    let sandbox = project();
    let id = tollbar_model::digest(leak(1));
    let object = sandbox.write(format!(".git/lfs/objects/{}/{}/{id}", &id[..2], &id[2..4]), leak(1));
    sandbox.write("a.csv", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 41\n"));
    sandbox.git(&["add", "."]);
    check(&sandbox, &["--staged"], &["a.csv:1"]);
    sandbox.commit_all("Data");
    check(&sandbox, &["--history"], &["a.csv:1"]);
    assert_eq!(verdict(&sandbox, "git push origin HEAD:work")["rule"], "secrets.push");
    std::fs::remove_file(object).unwrap();
    let ran = scan(&sandbox, &["--history"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("a.csv (Git LFS content"), "{ran:?}");
}

/// Each input is just past a limit, with a key at its end.
#[test]
fn nothing_past_a_limit_passes() {
    let zip = "with zipfile.ZipFile('f', 'w') as z: z.writestr('a.py', gzip.compress(LEAK))\ndata = bytearray(open('f', 'rb').read())\n";
    let nested = |depth| format!("data = LEAK\nfor _ in range({depth}): data = gzip.compress(data)");
    for (reason, script) in [
        ("too-deep", nested(ARCHIVE_DEPTH + 1)),
        (
            "too-large",
            format!("data = gzip.compress(gzip.compress(bytes({ARCHIVE_BYTES} + (1 << 20)) + LEAK))"),
        ),
        (
            "too-many-findings",
            format!(
                "data = b'X7 # tollbar:allow\\n' * {FINDINGS_PER_FILE} + b'X7 # tollbar:allow\\n' + LEAK"
            ),
        ),
        ("unknown-compression", r"data = b'7z\xbc\xaf\x27\x1c' + zlib.compress(LEAK)".to_owned()),
        ("damaged-archive", "data = gzip.compress(LEAK); data = data[:10] + b'\\xff' + data[10:]".to_owned()),
        ("damaged-archive", format!("{zip}data = data[:-10]")),
        ("encrypted", format!("{zip}data[data.index(b'PK\\1\\2') + 8] |= 1")),
    ] {
        let sandbox = project();
        python(&sandbox, &format!("{script}\nopen('f', 'wb').write(data)"));
        sandbox.write(".tollbar.toml", "secrets.patterns = [{ id = 'x', regex = 'X\\d #' }]");
        sandbox.git(&["add", "f"]);
        let ran = scan(&sandbox, &["--staged", "--format=json"]);
        assert_eq!(
            (ran.code, &ran.json()["skipped"][0]["reason"]),
            (Some(2), &reason.into()),
            "{}",
            ran.stderr
        );
        // The slow cases take the same path in the hook as the others.
        if !reason.starts_with("too-") || reason == "too-deep" {
            assert_eq!(verdict(&sandbox, "git commit -m x")["rule"], "secrets.unscanned");
            sandbox.write("policy.toml", "secrets.ignore = ['f']");
            check(&sandbox, &["--staged", "--policy", "policy.toml"], &[]);
        }
    }
    let sandbox = project();
    python(&sandbox, &format!("{}\nopen('f', 'wb').write(data)", nested(ARCHIVE_DEPTH)));
    check(&sandbox, &["f"], &["f:1"]);
}

#[test]
fn text_is_found_in_utf_16() {
    let sandbox = project();
    sandbox.write(
        "a.ps1",
        Vec::from_iter(format!("\u{feff}\r\n$k = '{}'", key(1)).encode_utf16().flat_map(u16::to_le_bytes)),
    );
    sh(&sandbox, "gzip -c a.ps1 > b.gz");
    check(&sandbox, &["."], &["a.ps1:2", "b.gz:2"]);
}
