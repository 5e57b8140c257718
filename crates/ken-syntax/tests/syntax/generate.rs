//! Seeded programs from `grammar/kcl.ebnf`.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use regex::Regex;

pub const EBNF: &str = include_str!("../../../../grammar/kcl.ebnf");

enum Term {
    /// A rule, a token in capitals, or text in quotes.
    Symbol(&'static str),
    Choice(Vec<Vec<Term>>),
    Optional(Box<Term>),
    Repeated(Box<Term>),
}

pub struct Generator {
    rules: BTreeMap<&'static str, Term>,
}

impl Generator {
    pub fn new() -> Generator {
        let lexeme = Regex::new(r#"\(\*.*?\*\)|"[^"]+"|\w+|\S"#).unwrap();
        let mut lexemes =
            lexeme.find_iter(EBNF).map(|found| found.as_str()).filter(|found| !found.starts_with("(*"));
        let mut rules = BTreeMap::new();
        while let Some(name) = lexemes.next() {
            assert_eq!(lexemes.next(), Some("="), "after {name}");
            rules.insert(name, choice(&mut lexemes, ";"));
        }
        Generator { rules }
    }

    pub fn rules(&self) -> BTreeSet<&'static str> {
        self.rules.keys().copied().collect()
    }

    pub fn program(&self, seed: u64) -> Program {
        let mut program = Program {
            text: String::new(),
            rules: BTreeSet::new(),
            random: Rng::with_seed(seed),
            level: 0,
            fuel: 60,
        };
        program.expand(self, &Term::Symbol("file"));
        while program.fuel > 0 {
            program.expand(self, &Term::Symbol("statement"));
        }
        program
    }
}

fn choice(lexemes: &mut impl Iterator<Item = &'static str>, end: &str) -> Term {
    let mut choices = vec![Vec::new()];
    loop {
        let term = match lexemes.next().unwrap() {
            lexeme if lexeme == end => return Term::Choice(choices),
            "|" => {
                choices.push(Vec::new());
                continue;
            }
            "(" => choice(lexemes, ")"),
            "[" => Term::Optional(Box::new(choice(lexemes, "]"))),
            "{" => Term::Repeated(Box::new(choice(lexemes, "}"))),
            symbol => Term::Symbol(symbol),
        };
        choices.last_mut().unwrap().push(term);
    }
}

pub struct Program {
    pub text: String,
    pub rules: BTreeSet<&'static str>,
    random: Rng,
    level: usize,
    /// Once it is spent, every choice takes its first branch, which in the grammar is never recursive.
    fuel: isize,
}

impl Program {
    fn expand(&mut self, grammar: &Generator, term: &Term) {
        match term {
            Term::Choice(choices) => {
                let chosen = if self.fuel > 0 { self.random.usize(..choices.len()) } else { 0 };
                choices[chosen].iter().for_each(|term| self.expand(grammar, term));
            }
            Term::Optional(term) if self.one_in(2) => self.expand(grammar, term),
            Term::Optional(_) => {}
            Term::Repeated(term) => {
                while self.one_in(4) {
                    self.expand(grammar, term);
                }
            }
            Term::Symbol(symbol) => match grammar.rules.get(symbol) {
                // Most operands stay simple, or the fuel would never last to a rule's later parts.
                Some(_) if matches!(*symbol, "expression" | "operation") && !self.one_in(3) => {
                    self.token("NAME")
                }
                Some(rule) => {
                    self.rules.insert(symbol);
                    self.expand(grammar, rule);
                }
                None => self.token(symbol),
            },
        }
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.fuel > 0 && self.random.usize(..count) == 0
    }

    fn token(&mut self, symbol: &str) {
        let samples: &[&str] = match symbol {
            "NEWLINE" => return self.text.push('\n'),
            "INDENT" => return self.level += 1,
            "DEDENT" => return self.level -= 1,
            "NAME" => &["a", "_b", "Thing", "$if", "größe"],
            "WORD" => &["c", "if", "type", "map"],
            "NUMBER" => &["0", "12", "1_000", "0x1F", "017", "1.5", "1.0", "2e-3", "512Mi"],
            "STRING" => &["''", "'a'", r##""#\"(""##, r"r'\d${'", "'''x\nschema Y:\n'''"],
            "INTERPOLATION" => &["'${a}'", r#""\${b} ${a['k']: #json}""#, "\"\"\"x\n${a + 1:#yaml}\"\"\""],
            quoted => &[quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap()],
        };
        let starts_line = self.text.is_empty() || self.text.ends_with('\n');
        self.text += &if starts_line { "  ".repeat(self.level) } else { " ".to_owned() };
        self.text += samples[self.random.usize(..samples.len())];
        self.fuel -= 1;
    }
}
