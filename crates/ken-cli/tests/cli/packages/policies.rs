//! Policies that are published packages.

use super::Machine;
use super::servers::serve_git;
use crate::scratch::assert_has;

#[test]
fn a_policy_is_downloaded_and_locked_like_any_package() {
    let machine = Machine::new("");
    let rule =
        |name: &str| format!("invariant_named = lambda object {{\n    object.metadata.name == '{name}'\n}}");
    machine.module("repos/rules", "1.0", "", &rule("web"));
    machine.commit("repos/rules");
    let url = format!("http://{}/rules", serve_git(machine.disk.path("repos")));
    let program = "account = {apiVersion = 'v1', kind = 'ServiceAccount', metadata.name = 'web'}";
    machine.module("app", "0.1.0", &format!("rules = {{ git = '{url}', branch = 'main' }}"), program);
    machine.ken("app", "render --policy rules -o web.yaml").output();
    assert_has(&machine.disk.read("app/kcl.mod.lock"), "rules");

    machine.module("repos/rules", "2.0", "", &rule("api"));
    machine.commit("repos/rules");
    machine.use_store("other");
    machine.ken("app", "vet web.yaml --policy rules --locked").output();
    machine.ken("app", &format!("render --policy git::{url}?ref=main")).error("invariant-broken");
    machine.ken("app", "mod update").output();
    machine.ken("app", "render --policy rules").error("invariant-broken");
}
