//! Tells an update that only recreating can make from one that is simply wrong.

use ken_validate::is_about_fixed_field;
use kube::core::response::StatusCause;

use crate::cluster::Error;

/// Whether all that is wrong with an update is that it changes fixed fields.
pub fn is_immutable(error: &Error) -> bool {
    let is_fixed = |cause: &StatusCause| is_about_fixed_field(&cause.reason, &cause.field, &cause.message);
    error.code() == Some(422) && !error.causes().is_empty() && error.causes().iter().all(is_fixed)
}

/// Whether a dry run of creating an object failed only because the old object still exists.
///
/// The server checks rights, fields and admission before it looks for the name. A full quota does not count, because
/// it may stay full without the old object.
pub fn only_the_old_one_is_in_the_way(error: &Error) -> bool {
    let is_held = |cause: &StatusCause| cause.message.contains("already allocated");
    error.status().is_some_and(|status| {
        status.is_already_exists() || !error.causes().is_empty() && error.causes().iter().all(is_held)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(code: u16, causes: &[(&str, &str, &str)]) -> Error {
        let cause = |(reason, field, message): &(_, _, _)| json!({"reason": reason, "field": field, "message": message});
        let status =
            json!({"code": code, "details": {"causes": causes.iter().map(cause).collect::<Vec<_>>()}});
        Error::Refused(serde_json::from_value(status).unwrap())
    }

    #[test]
    fn every_cause_must_be_a_fixed_field() {
        let fixed = ("FieldValueInvalid", "spec.selector", r#"Invalid value: {"a":"b"}: field is immutable"#);
        let quoted =
            ("FieldValueInvalid", "spec.a", r#"Invalid value: "field is immutable": must be shorter"#);
        let policy = ("", "", "denied request: these labels are immutable");
        assert!(is_immutable(&refusal(422, &[fixed])));
        for causes in [&[][..], &[quoted], &[policy], &[fixed, quoted]] {
            assert!(!is_immutable(&refusal(422, causes)), "{causes:?}");
        }
        assert!(!is_immutable(&refusal(409, &[fixed])));
    }

    #[test]
    fn a_quota_is_no_reason_to_delete() {
        let is_in_the_way =
            |status| only_the_old_one_is_in_the_way(&Error::Refused(serde_json::from_value(status).unwrap()));
        assert!(is_in_the_way(json!({"code": 409, "reason": "AlreadyExists"})));
        assert!(!is_in_the_way(
            json!({"code": 403, "message": "pods \"a\" is forbidden: exceeded quota: all"})
        ));
    }
}
