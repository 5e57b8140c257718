//! The rules for a CustomResourceDefinition itself, beyond its field types and its `metadata`.

mod composite;
mod keywords;
mod rules;
mod structure;

use serde_json::Value;

pub(crate) use self::composite::check_xrd;
use super::schema::{Kind, Schema};
use super::text::Url;
use crate::checks::distinct;
use crate::findings::Findings;
use crate::node::{Node, quote};
use crate::syntax::Form;
use crate::syntax::names::{self, DNS_LABEL_FROM_LETTER};
use crate::{KubeVersion, Report, codes};
use ken_source::FieldPath;

const APPROVAL: &str = "api-approved.kubernetes.io";
const MOST_SELECTABLE_FIELDS: usize = 8;

const GROUP: Form =
    Form::name("an API group", "a DNS name with at least one '.'", |text| names::is_domain(text, 2));
const KIND: Form =
    Form::name("a kind", "at most 63 letters, digits and '-', starting with a letter", |text| {
        (DNS_LABEL_FROM_LETTER.accepts)(&text.to_lowercase())
    });
const JSON_PATH: Form =
    Form::value("a JSON path", "a path that starts with '.'", |text| text.starts_with('.'));

pub(crate) fn check_definition(definition: &Value, release: KubeVersion, report: &mut Report) {
    let findings = Findings::new(release);
    let root = Node::root(definition, "CustomResourceDefinition", &findings);
    if let Some(spec) = root.get("spec").present() {
        identity(root.get("metadata"), spec);
        spec.get("scope").required().one_of(&["Cluster", "Namespaced"]);
        if spec.get("preserveUnknownFields").is_true() {
            spec.get("preserveUnknownFields")
                .invalid("cannot be true: use `x-kubernetes-preserve-unknown-fields` in the schema");
        }
        versions(spec.get("versions").required());
        conversion(spec.get("conversion"));
    }
    findings.finish(definition, &FieldPath::default(), report);
}

fn identity(metadata: Node<'_>, spec: Node<'_>) {
    let group = spec.get("group").required().is(&GROUP);
    let names = spec.get("names");
    let plural = names.get("plural").required().is(&DNS_LABEL_FROM_LETTER);
    let kind = names.get("kind").required().is(&KIND);
    let list_kind = names.get("listKind").filled().is(&KIND);
    names.get("singular").filled().is(&DNS_LABEL_FROM_LETTER);
    names.get("shortNames").each_is(&DNS_LABEL_FROM_LETTER);
    names.get("categories").each_is(&DNS_LABEL_FROM_LETTER);
    if list_kind.is_set() && list_kind.text() == kind.text() {
        list_kind.invalid("cannot be the same as `kind`");
    } else if !list_kind.is_set() {
        kind.max_bytes(63 - "List".len());
    }

    let name = metadata.get("name");
    let wanted = format!("{}.{}", plural.text(), group.text());
    if plural.is_set() && group.is_set() && name.text() != wanted {
        name.report(
            name.fault(codes::INVALID_NAME, "must be the plural, '.' and the group")
                .with_mismatch(quote(&wanted), name.shown()),
        );
    }
    if ["k8s.io", "kubernetes.io"]
        .iter()
        .any(|domain| format!(".{}", group.text()).ends_with(&format!(".{domain}")))
    {
        let approval =
            metadata.get("annotations").get(APPROVAL).required_when("for a group that Kubernetes reserves");
        let is_link =
            Url::parse(approval.text()).is_some_and(|url| !url.scheme.is_empty() && !url.host.is_empty());
        if approval.is_set() && !is_link && !approval.text().starts_with("unapproved") {
            approval.invalid("must be the URL of the approval, or start with \"unapproved\"");
        }
    }
}

fn versions(versions: Node<'_>) {
    versions.distinct_by("name");
    if versions.is_set() && versions.items().filter(|version| version.get("storage").is_true()).count() != 1 {
        versions.invalid("must have exactly one version with `storage: true`");
    }
    for version in versions.items() {
        version.get("name").required().is(&DNS_LABEL_FROM_LETTER);
        let warning = version.get("deprecationWarning");
        if !version.get("deprecated").is_true() {
            warning.forbidden("unless `deprecated` is true");
        } else if warning.not_empty().max_bytes(256).text().contains(|character: char| {
            character.is_control() || (character.is_whitespace() && character != ' ')
        }) {
            warning.invalid("can hold only printable characters");
        }
        scale(version.get("subresources").get("scale"));
        for column in version.get("additionalPrinterColumns").items() {
            column.get("name").required();
            column.get("type").required().one_of(&["integer", "number", "string", "boolean", "date"]);
            let formats = ["int32", "int64", "float", "double", "byte", "date", "date-time", "password"];
            column.get("format").filled().one_of(&formats);
            column.get("jsonPath").required().is(&JSON_PATH);
        }
        if let Some(written) = version.get("schema").get("openAPIV3Schema").present() {
            let schema = check_schema(written, version.get("subresources").get("status").is_set());
            selectable_fields(version.get("selectableFields"), &schema);
        }
    }
}

/// Checks one version's `openAPIV3Schema`, and returns the parsed schema.
fn check_schema(written: Node<'_>, has_status: bool) -> Schema {
    let schema = Schema::root(written.value());
    structure::check(written, has_status);
    rules::check(written, &schema, written.release());
    schema
}

fn scale(scale: Node<'_>) {
    let Some(scale) = scale.if_set() else { return };
    let paths: [(_, &[_]); 3] = [
        (scale.get("specReplicasPath").required(), &[".spec."]),
        (scale.get("statusReplicasPath").required(), &[".status."]),
        (scale.get("labelSelectorPath").filled(), &[".spec.", ".status."]),
    ];
    for (path, starts) in paths {
        if path.is_set() && !starts.iter().any(|start| path.text().starts_with(start)) {
            path.invalid(format_args!("must start with `{}`", starts.join("` or `")));
        }
    }
}

fn selectable_fields(fields: Node<'_>, schema: &Schema) {
    fields.max_items(MOST_SELECTABLE_FIELDS);
    let paths = fields.items().map(|field| field.get("jsonPath").required()).filter(|path| path.is_set());
    distinct(paths.map(|path| {
        match schema.follow(path.text()).map(|(_, field)| field.kind) {
            _ if path.text().contains('[') => path.invalid("cannot use `[...]`"),
            _ if path.text().starts_with(".metadata.") => path.invalid("cannot lead into `metadata`"),
            None => path.refuse(codes::DANGLING_REFERENCE, "names no field of the schema"),
            Some(Kind::String | Kind::Boolean | Kind::Integer) => {}
            Some(_) => path.invalid("must lead to a string, a boolean or an integer"),
        }
        (path, path.text())
    }));
}

fn conversion(conversion: Node<'_>) {
    let Some(conversion) = conversion.if_set() else { return };
    let strategy = conversion.get("strategy").required().one_of(&["None", "Webhook"]);
    let webhook = conversion.get("webhook");
    let client = webhook.get("clientConfig");
    let reviews = webhook.get("conversionReviewVersions");
    if strategy.text() != "Webhook" {
        [client, reviews.filled()]
            .into_iter()
            .for_each(|field| field.forbidden("unless `strategy` is \"Webhook\""));
        return;
    }
    if let Some(client) = client.present() {
        crate::builtin::webhook::client(client);
    }
    let reviews = reviews.required().each_is(&DNS_LABEL_FROM_LETTER).distinct();
    if reviews.is_set() && !reviews.contains("v1") && !reviews.contains("v1beta1") {
        reviews.invalid("must include \"v1\" or \"v1beta1\"");
    }
}
