//! What each depth looks at, and what differs between the entries and imported packages.

use ken_types::Depth;

use crate::codes;

const PACKAGE: &str = "
--- app/app.k
schema App:
    name: str
    probe?: Probe

schema Probe:
    port: int = \"http\"

schema Unparsable:
    size: int = = 1
";

#[test]
fn a_run_reads_no_schema_that_is_only_named_in_a_type() {
    let program = format!("import app\nweb = app.App {{name = \"web\"}}{PACKAGE}");
    assert_eq!(codes(&program, Depth::Reachable), [""; 0]);
    assert_eq!(codes(&program, Depth::Everything), ["type-mismatch", "syntax"]);
}

#[test]
fn a_run_checks_a_schema_that_a_config_reaches() {
    let program = format!("import app\nweb = app.App {{name = \"web\", probe.port = 80}}{PACKAGE}");
    assert_eq!(codes(&program, Depth::Reachable), ["type-mismatch"]);
}

#[test]
fn a_package_is_checked_only_if_it_is_used() {
    let package = "\n--- lib.k\nsize: int = \"big\"\nname = \"lib\"";
    assert_eq!(codes(&format!("import lib{package}"), Depth::Reachable), [""; 0]);
    assert_eq!(codes(&format!("import lib{package}"), Depth::Everything), ["unused-import"]);
    assert_eq!(codes(&format!("import lib\nname = lib.name{package}"), Depth::Reachable), ["type-mismatch"]);
}

#[test]
fn a_run_gives_no_warnings_but_refuses_what_is_impure_anywhere() {
    let program = "import datetime\n_data: any = {}\na = _data[missing]\nb = _data[datetime.today()]";
    assert_eq!(codes(program, Depth::Reachable), ["impure"]);
    assert_eq!(codes(program, Depth::Everything), ["unknown-name", "impure"]);
}

#[test]
fn only_imported_packages_share_names_with_two_underscores() {
    let packages = "\n--- app.k\nimport meta\nname = meta.__NAME\n--- meta.k\n__NAME = \"web\"";
    assert_eq!(codes(&format!("import app\nname = app.name{packages}"), Depth::Everything), [""; 0]);
    assert_eq!(
        codes(&format!("import meta\nname = meta.__NAME{packages}"), Depth::Everything),
        ["private-name"]
    );
}
