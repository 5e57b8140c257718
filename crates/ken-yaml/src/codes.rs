//! The faults that reading YAML can find. Each is described in `docs/errors/yaml.md`.

use ken_source::Code;

pub const INVALID_YAML: Code = Code("invalid-yaml");
pub const DUPLICATE_KEY: Code = Code("duplicate-key");
pub const YAML_LIMIT: Code = Code("yaml-limit");
