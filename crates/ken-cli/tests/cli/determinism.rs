//! The output depends on the module's files and the arguments, and on nothing about the machine.

use std::process::Command;

use crate::scratch::{KEN, Run, Scratch, assert_has};

/// It touches all that could let the outside in: paths, listings, dates, case, order and hashing.
const PROGRAM: &str = r#"
import datetime
import file
import json
import names

_facts = {
    paths = [file.current(), file.modpath(), file.workdir(), file.abs("data/I.txt")]
    listing = {path: file.read(path) for path in file.glob("data/*")}
    date = datetime.validate("2026-03-29 02:30:00", "%Y-%m-%d %H:%M:%S")
    cases = ["TITLE İ".lower(), "title ı".upper(), "{:,.2f}".format(1234567.891)]
    order = sorted(["b", "Ä", "a", "Z", "ä"])
    wide = {"k${i * 7919 % 101}": i for i in range(100)}
}
items = [{
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata.name = each
    data.facts = json.encode(_facts)
} for each in names.every]
"#;

const FILES: [(&str, &str); 6] = [
    ("kcl.mod", "[package]\nname = \"facts\"\n"),
    ("main.k", PROGRAM),
    ("names/every.k", "every = [\"map-${i}\" for i in range(200)]\n"),
    ("data/I.txt", "upper"),
    ("data/é.txt", "accented"),
    ("data/a.txt", "lower"),
];

const SETTINGS: [&[(&str, &str)]; 4] = [
    &[("LC_ALL", "tr_TR.UTF-8"), ("LANG", "tr_TR.UTF-8"), ("TZ", "Europe/Istanbul")],
    &[("LC_ALL", "de_DE.ISO-8859-1"), ("TZ", "CET-1CEST,M3.5.0,M10.5.0/3"), ("COLUMNS", "20")],
    &[("LC_ALL", "C"), ("TZ", "Pacific/Kiritimati"), ("TERM", "xterm-256color"), ("USER", "other")],
    &[],
];

#[test]
fn output_is_the_same_in_any_folder_locale_and_time_zone_and_on_one_core() {
    let has_taskset = Command::new("taskset").args(["-c", "0", "true"]).status().is_ok_and(|it| it.success());
    assert!(has_taskset || !cfg!(target_os = "linux"), "taskset cannot keep a process to one core");
    for subcommand in ["run", "render"] {
        let mut outputs = Vec::new();
        for (round, folder) in ["app", "a b/çà/deep/er", ".hidden/app.k", "x"].into_iter().enumerate() {
            let scratch = Scratch::new(&[]);
            // A folder lists its files in an order that can depend on that of their making.
            for (name, content) in FILES.iter().cycle().skip(round * 2).take(FILES.len()) {
                scratch.write(&format!("{folder}/{name}"), content);
            }
            let launcher = if round % 2 == 1 && has_taskset { &["taskset", "-c", "0"][..] } else { &["env"] };
            let mut command = scratch.command(launcher[0], "");
            command.args(&launcher[1..]);
            command.args([KEN, subcommand, folder]).envs(SETTINGS[round].iter().copied());
            outputs.push(Run::from(command.output().unwrap()).output());
        }
        assert_has(&outputs[0], "accented");
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{subcommand}: {outputs:#?}");
    }
}
