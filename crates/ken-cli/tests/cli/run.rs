//! The flags of `run` and `render`. The language itself is tested in `tests/language`.

use serde_json::{Value, json};

use crate::scratch::{KEN, Run, Scratch, assert_has};

#[test]
fn long_names_are_those_of_kcl() {
    let program = "app = {b = option('b'), a = None, _c = 3, d = 4, e = 5}\nother = 1";
    let scratch = Scratch::new(&[("main.k", program)]);
    let flags = "--argument b=1,2 --overrides app.d=[4,4],app.e- --path_selector app --disable_none --sort_keys \
                 --show_hidden --strict_range_check --debug -n --quiet --vendor --no_style";
    assert_eq!(scratch.ken(&format!("run main.k {flags}")).output(), "_c: 3\nb: '1,2'\nd:\n- 4\n- 4\n");
}

#[test]
fn each_budget_has_a_flag() {
    let program = "_sum = lambda n {\n    0 if n == 0 else n + _sum(n - 1)\n}\na = [_sum(50)] + range(5000)";
    let scratch = Scratch::new(&[("main.k", program)]);
    scratch.ken("run").output();
    for (flag, amount) in
        [("--max-steps", "1k"), ("--max-memory", "8Ki"), ("--max-depth", "10"), ("--max-output", "100")]
    {
        assert_has(&scratch.ken(&format!("run {flag} {amount}")).error("budget-exceeded"), flag);
    }
}

#[test]
fn print_goes_to_standard_error_even_before_a_failure() {
    let scratch = Scratch::new(&[("main.k", "print('hello \\x1b[2J')\nassert option('ok')\na = 1")]);
    let run = scratch.ken("run -D ok=true");
    assert_eq!((run.stderr.clone(), run.output()), ("hello ␛[2J\n".to_owned(), "a: 1\n".to_owned()));
    assert!(scratch.ken("run").stderr.starts_with("hello ␛[2J\nerror["));
}

#[test]
fn machine_formats_are_all_that_standard_error_holds() {
    let scratch = Scratch::new(&[("dev/main.k", "print('::error::forged')\nassert option('ok'), 'no'")]);
    let document = |args: &str| serde_json::from_str::<Value>(&scratch.ken(args).stderr).unwrap();
    let failed = document("run dev --error-format json");
    assert_eq!(failed["printed"], "::error::forged\n");
    let label = &failed["diagnostics"][0]["labels"][0];
    assert_eq!((&label["file"], &label["line"]), (&json!("dev/main.k"), &json!(2)));
    assert_eq!(document("run dev -D ok=1 --error-format sarif")["runs"][0]["results"], json!([]));

    let annotations = scratch.ken("--error-format github run dev").stderr;
    let commands: Vec<_> = annotations.lines().filter(|line| line.starts_with("::")).collect();
    assert!(
        matches!(commands[..], [only] if only.starts_with("::error file=dev/main.k,line=2,")),
        "{annotations}"
    );
}

#[test]
fn a_code_host_gets_paths_from_the_top_of_the_checkout_and_a_place_for_every_result() {
    let scratch = Scratch::new(&[
        ("repo/.git/HEAD", ""),
        ("repo/apps/web/main.k", "import far\nsize = far.check(option('size'))\n"),
        ("far/main.k", "check = lambda size {\n    assert size\n    size\n}\n"),
    ]);
    let stderr = |args: &str| scratch.ken_in("repo/apps", &format!("run {args} -E far=../../far")).stderr;
    let places = |args: &str| {
        let log: Value = serde_json::from_str(&stderr(&format!("{args} --error-format sarif"))).unwrap();
        let place = |result: &Value| {
            let place = &result["locations"][0]["physicalLocation"];
            format!("{}:{}", place["artifactLocation"]["uri"].as_str().unwrap(), place["region"]["startLine"])
        };
        log["runs"][0]["results"].as_array().unwrap().iter().map(place).collect::<Vec<_>>()
    };
    // The assertion is outside the checkout, an unread argument has no place, and a missing folder has no file.
    assert_eq!(places("web"), ["apps/web/main.k:2"]);
    assert_eq!(places("web -D size=1 -D colour=red"), ["apps/web/main.k:1"]);
    assert_eq!(places("missing"), [".:1"]);

    scratch.write("repo/apps/web/main.k", "size = (\n");
    assert_has(&stderr("web --error-format github"), "::error file=apps/web/main.k,line=1,");
}

#[test]
fn source_lines_can_be_left_out() {
    let scratch = Scratch::new(&[("main.k", "token = 'hunter2' + (")]);
    let error = scratch.ken("run --no-excerpts").error("syntax");
    assert!(error.contains("main.k:1:") && !error.contains("hunter2") && !error.contains('\x1b'), "{error}");
}

#[test]
fn empty_output_must_be_asked_for() {
    let scratch = Scratch::new(&[("main.k", "items = []"), ("out.yaml", "old")]);
    scratch.ken("render -o out.yaml").error("no-objects");
    assert_eq!(scratch.read("out.yaml"), "old");
    scratch.ken("render -o out.yaml --allow-empty").output();
    assert_eq!(scratch.read("out.yaml"), "");
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let scratch = Scratch::new(&[("main.k", "a = (")]);
    let on_terminal = |flags: &[&str], no_color: &str| {
        let mut python = scratch.command("python3", "");
        python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", KEN, "run"]).args(flags);
        let shown =
            Run::from(python.env("TERM", "xterm").env("NO_COLOR", no_color).output().unwrap()).output();
        assert_has(&shown, "error[syntax]");
        shown.contains('\x1b')
    };
    assert!(on_terminal(&[], ""));
    assert!(!on_terminal(&[], "1") && !on_terminal(&["--no_style"], ""));
}
