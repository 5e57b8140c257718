//! Reads the causes that a real API server gives when it refuses an update.

/// How the API server, and a CRD's transition rule, say that a field is fixed.
const PHRASES: [&str; 11] = [
    "immutable",
    "may not change once set",
    "may not be changed",
    "cannot change roleref",
    "updates to statefulset spec for fields other than",
    "pod updates may not change fields",
    "updates to parameters are forbidden",
    "updates to provisioner are forbidden",
    "updates to reclaimpolicy are forbidden",
    "can not be changed once",
    "self == oldself",
];

/// Whether a cause in the server's `Status` says that its field cannot change.
pub fn is_about_fixed_field(reason: &str, field: &str, message: &str) -> bool {
    let detail = match reason {
        // A diff of the user's values can follow the first line.
        "FieldValueForbidden" => message.lines().next(),
        // The user's value comes first, and may hold any word.
        "FieldValueInvalid" => message.rsplit(": ").next(),
        _ => None,
    };
    let detail = detail.unwrap_or_default().to_lowercase();
    !field.is_empty() && PHRASES.iter().any(|phrase| detail.contains(phrase))
}
