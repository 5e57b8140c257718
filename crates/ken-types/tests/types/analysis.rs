use std::sync::Arc;

use ken_source::with_large_stack;
use ken_types::{Analysis, Depth, PackageId};

use crate::load;

#[test]
fn a_place_leads_to_its_type_and_definition() {
    const MAIN: &str = "import net_types as nt
_ports = [nt.Port {number = 80}]
numbers = [port.number for port in _ports]
size = len(numbers)";
    let sources = Arc::default();
    with_large_stack(|| {
        let program =
            load(&format!("{MAIN}\n--- net_types.k\nschema Port:\n    number: int\n"), &sources).unwrap();
        let analysis = Analysis::of(&program, Depth::Everything);
        let base = program.package(PackageId::MAIN).files[0].source.base();
        let at = |text: &str| {
            let offset = base + MAIN.find(text).unwrap() as u32 + 1;
            let mention = analysis.mentions_at(offset).first();
            let definition = mention.and_then(|mention| sources.locate(mention.definition.start));
            let place = definition.map_or("nowhere".to_owned(), |place| place.to_string());
            format!(
                "{} at {place}",
                mention.map_or("nothing".to_owned(), |mention| analysis.type_of(mention))
            )
        };
        assert_eq!(at("Port {"), "schema Port at /module/net_types.k:1:8");
        assert_eq!(at("number = 80"), "int at /module/net_types.k:2:5");
        assert_eq!(at("port.number"), "Port at /module/main.k:3:28");
        assert_eq!(at("_ports]"), "[Port] at /module/main.k:2:1");
        assert_eq!(at("numbers)"), "[int] at /module/main.k:3:1");
        assert_eq!(at("len("), "(str | {any:any} | [any]) -> int at nowhere");
        assert_eq!(at("80"), "nothing at nowhere");
    });
}
