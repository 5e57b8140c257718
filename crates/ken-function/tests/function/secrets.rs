//! Credentials never reach a program, and no secret reaches a result.

use ken_function::proto::{CredentialData, Credentials, Resources, RunFunctionRequest, credentials};
use ken_function::{Input, Schemas};
use prost::Message;
use serde_json::json;

use crate::{fatal_with, request, resource, run, seen};

fn add_secrets(request: &mut RunFunctionRequest) {
    let mut db = resource(json!({"kind": "Db"}));
    let url = format!("postgres://app:word-3@{}example.com", "db.".repeat(30));
    let details = [("password", "pa\"ss\\word-1"), ("pin", "4711"), ("url", &url)];
    db.connection_details.extend(details.map(|(key, value)| (key.into(), value.into())));
    request.observed.as_mut().unwrap().resources.insert("db".into(), db);
    let secret = resource(json!({"kind": "Secret", "data": {"k": "d29yZC0yLXNlY3JldA=="}}));
    request.required_resources.insert("s".into(), Resources { items: vec![secret] });
    let data =
        [("password", "step-password"), ("url", "registry.example")].map(|(key, it)| (key.into(), it.into()));
    let source = Some(credentials::Source::CredentialData(CredentialData { data: data.into() }));
    request.credentials.insert("kcl-registry".into(), Credentials { source });
}

#[test]
fn a_program_sees_no_credentials_and_details_only_in_params() {
    let spec = json!({
        "credentials": {"username": "own-user", "password": "own-password"},
        "dependencies": "a = { git = \"https://me:url-password@git.example/a\" }",
    });
    let all = seen("[option('params'), option('resource_list')]", spec, add_secrets);
    assert_eq!(all[0]["ocds"]["db"]["ConnectionDetails"]["pin"], "NDcxMQ==");
    let list = all[1].to_string();
    assert!(list.contains("https://git.example/a"), "{list}");
    for secret in ["-password", "own-user", "NDcxMQ"] {
        assert!(!list.contains(secret), "{secret} is in {list}");
    }
    assert!(!all[0].to_string().contains("-password"));
}

#[test]
fn the_steps_credentials_win_and_stay_with_the_server() {
    let credentials = json!({"username": "own-user", "password": "own-password"});
    let mut request =
        request(json!({"source": "git::https://me:url-password@git.example/a", "credentials": credentials}));
    add_secrets(&mut request);
    let input = Input::read(&request, "").unwrap();
    let given = &input.program.credentials;
    assert_eq!(
        [&given.url, &given.username, &given.password],
        ["registry.example", "own-user", "step-password"]
    );
    let passed_on = input.without_credentials(&request).encode_to_vec();
    let passed_on = String::from_utf8_lossy(&passed_on);
    assert!(passed_on.contains("git.example") && !passed_on.contains("-password"), "{passed_on}");
}

#[test]
fn results_and_conditions_mask_secret_values() {
    let start = "import base64\n_p = option('params')\n_d = _p.ocds.db.ConnectionDetails\n";
    let event =
        "items = [{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'Events', events = [{event.message = ";
    let condition = event.replace("Events", "Conditions").replace("event", "condition");
    for code in [
        "assert False, 'it is ' + base64.decode(_d.password)".to_owned(),
        "assert False, str(_d)".to_owned(),
        "assert False, 'pin: ${base64.decode(_d.pin)}.'".to_owned(),
        "a = int(base64.decode(_d.password))".to_owned(),
        "a = int(base64.decode(_d.url))".to_owned(),
        "assert False, base64.decode(_p.requiredResources.s[0].Resource.data.k)".to_owned(),
        format!("{event}'got ' + _d.password}}]}}]"),
        format!("{condition}base64.decode(_d.pin)}}]}}]"),
    ] {
        let mut request = request(json!({"source": format!("{start}{code}")}));
        add_secrets(&mut request);
        let response = run(&request);
        let said = format!("{:?} {:?}", response.results, response.conditions);
        assert!(said.contains("(secret)"), "{said}");
        for secret in ["word-", "cGEic3N", "4711", "NDcxMQ"] {
            assert!(!said.contains(secret), "{secret} is in {said}");
        }
    }
}

#[test]
fn a_faulty_credential_is_not_quoted() {
    let request = request(json!({"source": "a", "credentials": {"password": 123456789}}));
    let message = fatal_with(&request, &Schemas::default());
    assert!(message.contains("spec.credentials.password") && !message.contains("1234"), "{message}");
}

#[test]
fn an_event_masks_a_secret_that_the_step_itself_made() {
    let source = "_word = 'made-' + 'here'\nitems = [\n\
        {apiVersion = 'v1', kind = 'Secret', metadata.name = 'login', stringData.a = _word}\n\
        {apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'Events', events = [{event = {reason = _word, message = _word}}]}\n]";
    let said = format!("{:?}", run(&request(json!({"source": source}))).results);
    assert!(said.contains("(secret)") && !said.contains("made-here"), "{said}");
}
