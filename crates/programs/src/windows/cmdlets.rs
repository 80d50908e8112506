//! PowerShell's commands for files and the web. A pipeline carries one path on each line.

use tollbar_model::text::listed;
use tollbar_model::{Dialect, Kind};

use super::paths::{self, is_like, name_of};
use crate::network::{Request, Url};
use tollbar_shell::machine::{Depth, Machine, Setting, is_known};

const SWITCHES: &str =
    "recurse force whatif confirm file directory append wait verbose usebasicparsing hidden leaf parent";
const VALUED: &str = "path literalpath filepath filter include exclude destinationpath value encoding erroraction ea \
    itemtype type name id depth uri method body infile outfile headers contenttype argumentlist args command verb childpath newname";

/// Names are in any letter case, and may be cut short.
#[derive(Default)]
pub struct Parameters {
    named: Vec<(String, String)>,
    pub positional: Vec<String>,
}

fn abbreviates(given: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name.starts_with(given))
}

impl Parameters {
    pub fn parse(args: &[String]) -> Self {
        let (mut parameters, mut args) = (Self::default(), args.iter());
        while let Some(arg) = args.next() {
            let Some(name) = arg.strip_prefix('-').filter(|name| !name.is_empty()) else {
                parameters.positional.push(arg.clone());
                continue;
            };
            let (name, joined) =
                name.split_once(':').map_or((name, None), |(name, value)| (name, Some(value)));
            let name = name.to_lowercase();
            let is_valued = !abbreviates(&name, SWITCHES) && abbreviates(&name, VALUED);
            let value = joined.or_else(|| is_valued.then(|| args.next()).flatten().map(String::as_str));
            parameters.named.push((name, value.unwrap_or_default().to_owned()));
        }
        parameters
    }

    pub fn has(&self, switch: &str) -> bool {
        self.named
            .iter()
            .any(|(name, value)| abbreviates(name, switch) && !value.to_lowercase().ends_with("false"))
    }

    pub fn value(&self, names: &str) -> Option<&str> {
        let found = self.named.iter().find(|(name, value)| abbreviates(name, names) && !value.is_empty());
        found.map(|(_, value)| value.as_str())
    }

    pub fn get(&self, names: &str, position: usize) -> Option<&str> {
        self.value(names).or(self.positional.get(position).map(String::as_str))
    }

    /// The parameter that follows the path.
    fn second(&self, names: &str) -> Option<&str> {
        self.second_to("path literalpath filepath", names)
    }

    pub fn second_to(&self, first: &str, names: &str) -> Option<&str> {
        self.get(names, usize::from(self.value(first).is_none()))
    }

    /// The paths that are given first, or else piped in, with their wildcards expanded.
    pub fn paths(&self, m: &mut Machine) -> Vec<String> {
        let text = self.get("path literalpath filepath", 0).map(str::to_owned).or_else(|| m.stdin());
        let mut paths = Vec::new();
        m.subshell(|m| {
            // Wildcards reach hidden files only by force.
            m.set(Setting::Option("dotglob".to_owned()), self.has("force").then(Vec::new));
            paths = expand_lines(m, &text.unwrap_or_default());
        });
        paths
    }

    fn selects(&self, path: &str) -> bool {
        let fits =
            |wildcards: &str| wildcards.split(['\n', ',']).any(|wildcard| is_like(wildcard, name_of(path)));
        self.value("filter include").is_none_or(fits) && !self.value("exclude").is_some_and(fits)
    }

    /// The entries of a folder, or all below it, that the parameters select.
    fn below(&self, m: &mut Machine, folder: &str) -> Vec<String> {
        let any_depth = if self.has("recurse") { "**/" } else { "" };
        if paths::unseen(folder).is_some() {
            return vec![format!("{folder}/{}", self.value("filter include").unwrap_or("*"))];
        }
        let hidden = if self.has("force") { m.glob(&format!("{folder}/.*")) } else { Vec::new() };
        let mut found =
            [m.glob(&format!("{}/{any_depth}*", tollbar_shell::pattern::escape(folder))), hidden].concat();
        let unwanted = if self.has("directory") { Some(false) } else { self.has("file").then_some(true) };
        found.retain(|path| self.selects(path) && Some(m.is_folder(path)) != unwanted);
        found
    }
}

fn expand_lines(m: &mut Machine, text: &str) -> Vec<String> {
    let mut found = Vec::new();
    // Outside PowerShell nothing has taken a list apart yet.
    let comma = if m.dialect() == Dialect::PowerShell { '\n' } else { ',' };
    for line in m.work_out(text).split(['\n', comma]).filter(|line| !line.is_empty()) {
        let path = paths::slashed(m, line);
        found.extend(paths::expand(m, &path));
    }
    found
}

pub fn remove(m: &mut Machine, _: &str, args: &[String]) {
    let given = Parameters::parse(args);
    let more = expand_lines(m, &given.positional.get(1..).unwrap_or_default().join("\n"));
    for path in [given.paths(m), more].concat().iter().filter(|_| !given.has("whatif")) {
        if given.value("filter include").is_some() && given.has("recurse") && m.is_folder(path) {
            given.below(m, path).iter().for_each(|path| paths::remove(m, path, Depth::Tree));
        }
        if given.selects(path) {
            paths::remove(m, path, Depth::Tree);
        }
    }
}

pub fn list(m: &mut Machine, name: &str, args: &[String]) {
    let (mut given, lists_folders) = (Parameters::parse(args), name == "get-childitem");
    let filter = given.second("filter").map(str::to_owned);
    given.named.extend(filter.map(|filter| ("filter".to_owned(), filter)));
    let mut start = paths::slashed(m, given.get("path literalpath", 0).unwrap_or("."));
    if start.contains('*') && !start.contains('/') && start != "*" {
        given.named.push(("filter".to_owned(), std::mem::replace(&mut start, ".".to_owned())));
    }
    let folder = m.folder();
    let listing = m.lazily(&[], move |m| {
        let mut lines = String::new();
        for path in expand_lines(m, &start) {
            let enters = m.is_folder(&path) && (given.has("recurse") || !start.contains('*'))
                || paths::unseen(&path).is_some();
            let found = if lists_folders && enters {
                given.below(m, &path)
            } else {
                Vec::from_iter(given.selects(&path).then_some(path))
            };
            lines.extend(found.into_iter().map(|path| {
                let is_whole = std::path::Path::new(&path).has_root()
                    || !is_known(&path)
                    || paths::unseen(&path).is_some();
                if is_whole { path + "\n" } else { format!("{folder}/{}\n", path.trim_start_matches("./")) }
            }));
        }
        Some(lines)
    });
    m.print(&listing);
}

/// Only a plain test of the name is followed. Any other filter may let everything through.
pub fn filter(m: &mut Machine, _: &str, args: &[String]) {
    let input = m.stdin().unwrap_or_default();
    let [property, operator, value] = args else { return m.print(&input) };
    let (property, operator) = (property.to_lowercase(), operator.to_lowercase());
    if !listed("name fullname extension", &property)
        || !listed("-like -eq -notlike -ne", &operator)
        || !is_known(value)
    {
        return m.print(&input);
    }
    let wildcard = if property == "extension" { format!("*{value}") } else { value.clone() };
    let kept = m.lazily(&[&input.clone()], move |m| {
        let passes = |line: &&str| {
            !is_known(line)
                || (is_like(&wildcard, name_of(line.trim_end())) || is_like(&wildcard, line.trim_end()))
                    != operator.starts_with("-n")
        };
        Some(m.work_out(&input).split_inclusive('\n').filter(passes).collect())
    });
    m.print(&kept);
}

pub fn write(m: &mut Machine, name: &str, args: &[String]) {
    let given = Parameters::parse(args);
    let text = given.second("value").map(str::to_owned).or_else(|| m.stdin()).unwrap_or_default();
    let makes_folder =
        given.value("itemtype type").is_some_and(|kind| abbreviates(&kind.to_lowercase(), "directory"));
    for path in given.paths(m).iter().filter(|path| paths::unseen(path).is_none() && !given.has("whatif")) {
        match name {
            "new-item" if makes_folder => m.make_folder(path),
            "new-item" if !given.has("force") && m.kind_of(path) == Some(Kind::File) => {}
            _ if name == "add-content" || given.has("append") => m.append(path, &text),
            _ => m.write(path, &text),
        }
        m.print(&if name == "new-item" { format!("{path}\n") } else { String::new() });
    }
}

pub fn transfer(m: &mut Machine, name: &str, args: &[String]) {
    let given = Parameters::parse(args);
    let Some(to) = given.second("destination newname").filter(|_| !given.has("whatif")) else { return };
    let to = paths::slashed(m, to);
    for from in given.paths(m) {
        let to = match from.rsplit_once('/') {
            Some((folder, _)) if name == "rename-item" => format!("{folder}/{to}"),
            _ if m.is_folder(&to) => format!("{to}/{}", name_of(&from)),
            _ => to.clone(),
        };
        match name {
            _ if from == "/dev/null" => m.write(&to, ""),
            "move-item" | "rename-item" => m.rename(&from, &to),
            _ if m.is_folder(&from) && !given.has("recurse") => m.make_folder(&to),
            // What a filter leaves out is not saved.
            _ if given.value("filter include exclude").is_some() => m.perhaps(|m| m.copy(&from, &to)),
            _ => m.copy(&from, &to),
        }
    }
}

pub fn request(m: &mut Machine, _: &str, args: &[String]) {
    let given = Parameters::parse(args);
    let file = given.value("infile").map(|file| paths::slashed(m, file));
    let body =
        file.map(|file| m.read(&file)).or(given.value("body").map(str::to_owned)).or_else(|| m.stdin());
    let method = given.value("method").unwrap_or("GET").to_uppercase();
    let url = Url::parse(given.get("uri", 0).unwrap_or_default());
    let answer =
        Request { method: &method, url, headers: Vec::new(), body: &body.unwrap_or_default() }.send(m);
    match given.get("outfile", 1).map(|file| paths::slashed(m, file)) {
        Some(file) => m.write(&file, &answer),
        None => m.print(&answer),
    }
}
