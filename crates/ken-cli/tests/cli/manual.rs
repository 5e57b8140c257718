//! Runs what the README, `docs/` and `examples/` show. `tests/README.md` gives the rules for code blocks.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::scratch::{KEN, Run, Scratch};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The files in and below `top`, as seen from the repository, sorted.
fn files(top: &Path) -> Vec<PathBuf> {
    match fs::read_dir(repository().join(top)) {
        Ok(entries) => {
            let mut all: Vec<_> =
                entries.flat_map(|entry| files(&top.join(entry.unwrap().file_name()))).collect();
            all.sort();
            all
        }
        Err(_) => repository().join(top).exists().then(|| top.to_owned()).into_iter().collect(),
    }
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let all = ["README.md", "docs", "grammar", "examples"].into_iter().flat_map(|top| files(Path::new(top)));
    all.filter(|file| file.extension().is_some_and(|extension| extension == "md"))
}

fn scratch_with_examples() -> Scratch {
    let scratch = Scratch::new(&[]);
    for file in ["examples", "stdlib/ken"].into_iter().flat_map(|top| files(Path::new(top))) {
        scratch.write(file.to_str().unwrap(), fs::read(repository().join(&file)).unwrap());
    }
    scratch
}

#[test]
fn each_example_renders_its_expected_output() {
    let scratch = scratch_with_examples();
    let entries = fs::read_dir(scratch.path("examples")).unwrap().map(|entry| entry.unwrap());
    let examples: Vec<_> = entries.filter(|entry| entry.path().is_dir()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let folder = format!("examples/{}", example.file_name().display());
        let args = fs::read_to_string(example.path().join("args")).unwrap_or_default();
        let command = if example.path().join("composition.yaml").exists() { "compose" } else { "render" };
        let run = scratch.ken_in(&folder, &format!("{command} {args}"));
        assert_eq!(run.stderr, "", "{folder}");
        assert_eq!(run.output(), scratch.read(&format!("{folder}/expected.yaml")), "{folder}");
        scratch.ken_in(&folder, "check").output();
        let tests = scratch.ken_in(&folder, "test ./... --allow-empty");
        assert_eq!(tests.code, Some(0), "{folder}:\n{}{}", tests.stdout, tests.stderr);
    }
}

#[test]
fn the_docs_show_what_ken_does() {
    let filter = env::var("PAGES").unwrap_or_default();
    let pages = pages().filter(|page| page.to_str().unwrap().contains(&filter));
    let (mut count, mut failures) = (0, Vec::new());
    for page in pages {
        let blocks = blocks(&fs::read_to_string(repository().join(&page)).unwrap());
        let is_about_errors = page.starts_with("docs/errors");
        // Each error has a folder of its own. Other pages build on what they showed before.
        for section in blocks.chunk_by(|left, right| !is_about_errors || left.heading == right.heading) {
            let mut reader = Reader::new(&page, section, is_about_errors);
            for (index, block) in section.iter().enumerate() {
                count += 1;
                if let Err(failure) =
                    reader.follow(block, section.get(index + 1).filter(|next| next.is_adjacent))
                {
                    failures.push(format!("{}:{}: {failure}", page.display(), block.line));
                }
            }
        }
    }
    assert!(count > 0, "no page matches `{filter}`");
    assert!(failures.is_empty(), "\n{}\n{} of {count} blocks failed", failures.join("\n\n"), failures.len());
}

#[test]
fn links_between_pages_lead_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(repository().join(&page)).unwrap();
        // Outside code, which lies between backticks.
        let prose = text.split('`').step_by(2).collect::<String>();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        let is_broken = |target: &&str| {
            !target.contains(':') && !repository().join(&page).with_file_name(target).exists()
        };
        broken.extend(targets.filter(is_broken).map(|target| format!("{}: {target}", page.display())));
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[derive(Default)]
struct Block {
    /// What follows the opening fence, such as `kcl file=main.k`.
    info: String,
    text: String,
    line: usize,
    heading: String,
    /// Whether only empty lines part it from the block before.
    is_adjacent: bool,
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut heading, mut is_adjacent) = (Vec::new(), "", false);
    let mut lines = page.lines().enumerate();
    while let Some((index, line)) = lines.next() {
        let info = line.trim_start_matches('`');
        let fence = &line[..line.len() - info.len()];
        if fence.len() >= 3 {
            let text =
                lines.by_ref().take_while(|(_, line)| *line != fence).map(|(_, line)| format!("{line}\n"));
            let (info, text, heading) = (info.to_owned(), text.collect(), heading.to_owned());
            blocks.push(Block { info, text, line: index + 1, heading, is_adjacent });
            is_adjacent = true;
        } else if !line.is_empty() {
            heading = line.strip_prefix("## ").map_or(heading, |title| title.trim_matches('`'));
            is_adjacent = false;
        }
    }
    blocks
}

/// Someone who types in what a page shows.
struct Reader {
    scratch: Scratch,
    /// Where each block starts.
    folder: PathBuf,
    /// The error that the section is about, until an example has given it.
    awaited: Option<String>,
}

impl Reader {
    fn new(page: &Path, section: &[Block], is_about_errors: bool) -> Reader {
        let is_example = page.starts_with("examples");
        let needs_examples = is_example || section.iter().any(|block| block.text.contains("examples"));
        let scratch = if needs_examples { scratch_with_examples() } else { Scratch::new(&[]) };
        let folder = if is_example { page.with_file_name("") } else { PathBuf::new() };
        let code = &section[0].heading;
        let is_code = !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        Reader { scratch, folder, awaited: (is_about_errors && is_code).then(|| code.clone()) }
    }

    fn follow(&mut self, block: &Block, next: Option<&Block>) -> Result<(), String> {
        match block.info.split_once(" file=") {
            Some((_, name)) => self.scratch.write(self.folder.join(name).to_str().unwrap(), &block.text),
            None if block.info == "console" => return self.session(&block.text),
            None if block.info == "kcl" => return self.program(&block.text, next),
            None => {}
        }
        Ok(())
    }

    fn program(&mut self, text: &str, next: Option<&Block>) -> Result<(), String> {
        self.scratch.write("main.k", text);
        let ken = |command: &str| self.scratch.ken(&format!("{command} main.k"));
        if let Some(code) = self.awaited.take() {
            let mut runs = ["run", "check", "render"].into_iter().map(ken);
            let is_given = runs.any(|run| run.stderr.contains(&format!("[{code}]")));
            return is_given.then_some(()).ok_or_else(|| format!("no {code}, but:\n{}", ken("run").stderr));
        }
        let run = ken("run");
        match next.map(|next| (next.info.as_str(), next.text.as_str())) {
            Some(("text", error)) if error.starts_with("error[") => compare(error, &run.stderr),
            _ if run.code != Some(0) => Err(run.stderr),
            Some(("yaml", output)) => compare(output, &run.stdout),
            _ => Ok(()),
        }
    }

    /// Runs each `$ command`, and compares what it writes with the lines below it.
    fn session(&mut self, text: &str) -> Result<(), String> {
        // `tests/installed` names another.
        let ken = env::var("INSTALLED_KEN").unwrap_or_else(|_| KEN.to_owned());
        let folders = [Path::new(&ken).with_file_name("")].into_iter();
        let path = env::join_paths(folders.chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
        let mut folder = self.scratch.path(self.folder.to_str().unwrap());
        for step in format!("\n{text}").replace("\\\n", "").split("\n$ ").skip(1) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            let script = format!("trap 'pwd >&3' EXIT; exec 3>&2 2>&1\n{command}");
            let mut shell = self.scratch.command("bash", "");
            let run = Run::from(
                shell.current_dir(&folder).env("PATH", &path).args(["-c", &script]).output().unwrap(),
            );
            if run.stdout.contains(": command not found") && env::var_os("CI").is_none() {
                let notice = format!("SKIPPED, as a program is missing: $ {command}\n");
                std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
                return Ok(());
            }
            let is_awaited = self.awaited.take_if(|code| run.stdout.contains(code.as_str())).is_some();
            if run.code != Some(0) && !is_awaited && !expected.contains("error") {
                return Err(format!("$ {command}\nfailed, but the page shows no error:\n{}", run.stdout));
            }
            compare(expected, &run.stdout).map_err(|failure| format!("$ {command}\n{failure}"))?;
            folder = run.stderr.trim_end().into();
        }
        Ok(())
    }
}

fn compare(shown: &str, actual: &str) -> Result<(), String> {
    let lines =
        |text: &'_ str| text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>();
    let is_same = matches(&lines(shown), &lines(actual));
    is_same
        .then_some(())
        .ok_or_else(|| format!("the page shows:\n{}\nbut ken gives:\n{actual}", shown.trim_end()))
}

/// A line of `...` stands for any number of lines.
fn matches(shown: &[String], actual: &[String]) -> bool {
    match shown.split_first() {
        None => actual.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..]))
        }
        Some((line, rest)) => actual.first() == Some(line) && matches(rest, &actual[1..]),
    }
}

#[test]
fn a_page_that_shows_something_else_fails() {
    assert!(compare("a\n...\nd", "a\nb\nc\nd\n").is_ok());
    assert!(compare("a\n...\nd", "a\nb\nc\n").is_err());
    assert!(compare("a", "a\nb\n").is_err());
}
