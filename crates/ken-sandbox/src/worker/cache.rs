//! A worker's cache of compiled programs. The least recently used is evicted.

use std::collections::HashMap;

use ken::Compiled;

/// The host's key, and the overrides.
pub type Name = (String, Vec<String>);

pub struct Cache {
    programs: HashMap<Name, Kept>,
    most_bytes: usize,
    clock: u64,
}

struct Kept {
    compiled: Compiled,
    bytes: usize,
    last_used: u64,
}

impl Cache {
    pub fn new(most_bytes: usize) -> Cache {
        Cache { programs: HashMap::new(), most_bytes, clock: 0 }
    }

    pub fn get(&mut self, name: &Name) -> Option<&Compiled> {
        let kept = self.programs.get_mut(name)?;
        self.clock += 1;
        kept.last_used = self.clock;
        Some(&kept.compiled)
    }

    /// Adds a program. It is kept even if it alone exceeds the limit.
    pub fn insert(&mut self, name: Name, compiled: Compiled) -> &Compiled {
        let bytes = estimate(&compiled) + name.0.len();
        while bytes + self.programs.values().map(|kept| kept.bytes).sum::<usize>() > self.most_bytes
            && let Some(oldest) = self.programs.values().map(|kept| kept.last_used).min()
        {
            self.programs.retain(|_, kept| kept.last_used != oldest);
        }
        self.clock += 1;
        let kept = Kept { compiled, bytes, last_used: self.clock };
        &self.programs.entry(name).insert_entry(kept).into_mut().compiled
    }
}

/// The entries are parsed and lowered whole. Imported files stay text, but for the schemas that are used.
fn estimate(compiled: &Compiled) -> usize {
    const BASE: usize = 16 << 10;
    const PER_BYTE_OF_CODE: usize = 24;
    let program = compiled.program();
    let texts: usize = program.sources.files().iter().map(|file| file.text().len()).sum();
    let entries = program.packages.iter().take(1).flat_map(|main| &main.files);
    BASE + texts + PER_BYTE_OF_CODE * entries.map(|file| file.source.text().len()).sum::<usize>()
}
