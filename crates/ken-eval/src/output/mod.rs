//! Values as text: the program's output, and what `str`, `json.encode` and `yaml.encode` give.

pub mod text;
