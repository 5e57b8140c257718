use crate::scratch::{Scratch, assert_has};

const CODE: &str = "\
mixin NamedMixin:
    title = 'none'

schema User:
    name: str
    age: int
    address?: Address
    labels?: {str:str}

    check:
        age >= 18, 'users are adults'

schema Address:
    city: str
";

fn vet(data: &str, flags: &str) -> crate::scratch::Run {
    Scratch::new(&[("code.k", CODE), ("data.yaml", data)]).ken(&format!("vet data.yaml code.k {flags}"))
}

/// The places that come first in each message.
fn places(messages: &str) -> Vec<&str> {
    let first_lines = messages.split("\n\n").filter_map(|message| message.lines().nth(1));
    first_lines
        .filter_map(|line| line.split(' ').find(|word| word.contains(".yaml:") || word.contains(".k:")))
        .collect()
}

#[test]
fn data_stays_data() {
    vet("name: yes\nage: 30\naddress: null\nlabels: {a.b/c: '${name}', name: x}\n", "").output();
    vet(r#"[{"city": "Oslo"}, {"city": "Lima"}]"#, "-s Address --format json").output();
}

#[test]
fn faults_point_into_the_data_in_every_document() {
    let data = "name: a\nage: 17\n---\nname: b\nage: old\naddress:\n  citty: Oslo\n---\n---\nname: c\n";
    let messages = vet(data, "").error("type-mismatch");
    assert_eq!(
        places(&messages),
        ["data.yaml:1:1", "data.yaml:5:6", "data.yaml:7:3", "data.yaml:10:1"],
        "{messages}"
    );
    assert_has(&messages, "users are adults");
    assert_has(&messages, "did you mean `city`?");
}

#[test]
fn the_code_sees_the_data_and_its_imports() {
    let scratch = Scratch::new(&[
        ("lib/lib.k", "schema Port:\n    number: int"),
        ("app/code.k", "import lib\nassert port.number < 1024, 'too high'"),
    ]);
    let args = "vet - app/code.k -s lib.Port -a port -E lib=lib";
    scratch.ken_with_stdin(args, "number: 80").output();
    let run = scratch.ken_with_stdin(args, "number: 8080");
    assert_eq!(run.code, Some(1));
    assert_has(&run.stderr, "too high");
}

#[test]
fn nothing_passes_for_want_of_data_or_schema() {
    vet("# nothing\n", "").error("bad-data");
    vet("- {name: a, age: 20}\n- b", "").error("bad-data");
    assert_has(&vet("name: a", "-s Usr").error("no-schema"), "did you mean `User`?");
    let scratch = Scratch::new(&[("code.k", CODE), ("data.yaml", "")]);
    for args in ["vet code.k", "vet data.yaml -s User", "vet data.yaml code.k --crd data.yaml"] {
        assert_eq!(scratch.ken(args).code, Some(2), "{args}");
    }
}

#[test]
fn neither_the_variable_nor_a_default_gets_into_the_data() {
    let code = "schema Rule:\n    value?: str\n    zones: [str] = ['a', 'b']\n\n    check:\n        \
                len(value) > 3 if value\n        len(zones) > 1\n";
    let scratch = Scratch::new(&[("code.k", code)]);
    scratch.ken_with_stdin("vet - code.k", "zones: [c, d]").output();
    scratch.ken_with_stdin("vet - code.k", "zones: [c]").error("check-failed");
}
