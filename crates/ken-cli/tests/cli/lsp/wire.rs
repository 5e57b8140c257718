//! What no well-behaved client sends, and how a session ends.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, assert_has};

fn framed(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn request(id: u32, method: &str, params: Value) -> String {
    framed(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string())
}

/// Sends `messages` between `initialize` and a proper end.
fn session(messages: &[String]) -> Run {
    let end = request(99, "shutdown", Value::Null) + &framed(r#"{"method": "exit"}"#);
    let input = request(0, "initialize", json!({})) + &messages.concat() + &end;
    Scratch::new(&[]).ken_with_stdin("lsp --stdio", &input)
}

fn answer(output: &str, id: u32) -> Value {
    let bodies = output.split("Content-Length").filter_map(|part| Some(part.split_once("\r\n\r\n")?.1));
    bodies.map(|body| serde_json::from_str::<Value>(body).unwrap()).find(|it| it["id"] == id).unwrap()
}

#[test]
fn bad_messages_are_refused_and_the_session_goes_on() {
    let nowhere =
        json!({"textDocument": {"uri": "file:///no/such.k"}, "position": {"line": 9, "character": 9}});
    let output = session(&[
        framed("{not json"),
        framed(&"[".repeat(100_000)),
        framed(r#"{"method": "textDocument/didOpen", "params": 3}"#),
        request(1, "textDocument/hover", json!({"position": -1})),
        request(2, "textDocument/foldingRange", json!({})),
        request(3, "initialize", json!({})),
        request(4, "textDocument/hover", nowhere),
    ])
    .output();
    assert_eq!([1, 2, 3].map(|id| answer(&output, id)["error"]["code"].clone()), [-32602, -32601, -32600]);
    assert_eq!(answer(&output, 4).get("result"), Some(&Value::Null));
    assert_eq!(output.matches("was passed over").count(), 3);
}

#[test]
fn half_a_surrogate_pair_and_a_bare_uri_are_read() {
    let uri = "file:///no/such [é] folder/a.k";
    let item =
        format!(r#"{{"uri": "{uri}", "languageId": "kcl", "version": 1, "text": "a = ['\ud83d', len]"}}"#);
    let at = json!({"textDocument": {"uri": uri}, "position": {"line": 0, "character": 11}});
    let open =
        framed(&format!(r#"{{"method": "textDocument/didOpen", "params": {{"textDocument": {item}}}}}"#));
    let output = session(&[open, request(1, "textDocument/hover", at)]).output();
    assert_eq!(answer(&output, 1)["result"]["range"]["start"]["character"], 10);
}

#[test]
fn a_request_before_initialize_is_refused() {
    let run = Scratch::new(&[]).ken_with_stdin("lsp", &request(1, "shutdown", Value::Null));
    assert_eq!(answer(&run.stdout, 1)["error"]["code"], -32002);
    assert_eq!(run.code, Some(1));
}

#[test]
fn other_input_ends_the_server_with_an_error() {
    let scratch = Scratch::new(&[]);
    assert_has(
        &scratch.ken_with_stdin("lsp", "hello\n").error("editor-connection"),
        "not the language server",
    );
    let endless = scratch.ken_with_stdin("lsp", "Content-Length: 999999999999999\r\n\r\n{}");
    assert_eq!(endless.code, Some(1));
    assert_has(&endless.stdout, "larger than 128 MiB");
}
