//! The risks that the report looks for.

/// How serious a risk is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    High,
    Medium,
    Low,
}

/// One kind of risk that the report looks for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Risk {
    pub level: Level,
    pub finding: &'static str,
    /// Why the risk matters.
    pub reason: &'static str,
}

impl Level {
    /// The level as the page shows it.
    pub fn name(self) -> &'static str {
        match self {
            Level::High => "High",
            Level::Medium => "Medium",
            Level::Low => "Low",
        }
    }
}

macro_rules! risks {
    ($($name:ident: $level:ident, $finding:literal, $reason:literal;)*) => {
        $(pub const $name: Risk = Risk { level: Level::$level, finding: $finding, reason: $reason };)*
        /// Every risk in the catalogue.
        pub const ALL: &[Risk] = &[$($name),*];
    };
}

risks! {
    PRIVILEGED: High, "Has full control of its machine",
        "A privileged program can reach everything on the machine, other programs and their secrets included.";
    SHARES_HOST: High, "Shares the machine's network or processes",
        "It is not walled off from the machine, and can watch or disturb other programs there.";
    HOST_FILES: High, "Opens the machine's own files",
        "Depending on the folder, it can read other programs' data or take over the machine.";
    CAPABILITIES: High, "Has extra system powers", "These go beyond what an ordinary program is given.";
    ADMIN: High, "Grants unlimited rights", "Whoever holds them can read, change or delete anything within their reach.";
    CROWD: High, "Grants rights to a crowd", "The rights go to everyone of a kind, and not to named people or programs.";
    ESCALATES: High, "Allows gaining further rights",
        "The holder can act as someone else, hand out rights that it does not have, or rewrite what enters the cluster.";
    READS_EVERY_SECRET: High, "Allows reading every secret in the cluster",
        "The right is not limited to named secrets, or to one namespace.";
    PUBLIC_CLOUD: High, "Opens a cloud resource to the internet", "Anyone may be able to reach it, or to read what it holds.";
    CLOUD_ADMIN: High, "Grants sweeping rights at a cloud provider", "The holder may do anything there, or anything with one service.";
    WILDCARD: Medium, "Allows every action, or every kind of thing", "The rule also covers whatever is added later.";
    READS_SECRETS: Medium, "Allows reading all secrets", "The rule is not limited to named secrets.";
    RUNS_COMMANDS: Medium, "Allows running commands inside programs", "The holder can see and do all that the program can.";
    STARTS_PROGRAMS: Medium, "Allows starting or changing programs",
        "A program can be given any secret and any account of its namespace.";
    PASSES_RIGHTS: Medium, "Allows passing rights on", "The holder can give its own rights to others, or take theirs away.";
    UNKNOWN_ROLE: Medium, "Grants a role that is defined elsewhere", "What it allows is not known, and could be anything.";
    ROOT: Medium, "Runs as the administrator (root)", "A break-in to the program does more harm.";
    UNCONFINED: Medium, "Turns off a safeguard of its machine", "A break-in to the program can more easily spread.";
    PLAIN_SECRET: Medium, "Has a secret in an ordinary setting", "Everyone who may look at the program's settings can read it.";
    WRITTEN_SECRET: Medium, "Has secret values that are not encrypted", "Everyone who has the finished configuration can read them.";
    UNPINNED: Medium, "Uses an image with no fixed version", "What runs can change without any change to this configuration.";
    UNENCRYPTED: Medium, "Has a web address with no encryption set",
        "Unless something in front of it encrypts, traffic can be read on the way.";
    UNENCRYPTED_CLOUD: Medium, "Turns off encryption of a cloud resource", "Its data is stored or sent in readable form.";
    OPEN_PORT: Medium, "Opens a port that the internet may reach", "Nothing here limits the addresses that may connect to it.";
    OPEN: Medium, "Accepts connections from anything",
        "No network rule here limits who may connect to it, or one admits the internet.";
    OPEN_TO_CLUSTER: Medium, "Accepts connections from the whole cluster",
        "Its network rules admit every namespace, or so many private addresses that they can cover the cluster.";
    TRUSTS_LABEL: Low, "Admits callers by a label that any namespace can use",
        "Whoever may start a program anywhere in the cluster can give it that label.";
    MAY_BE_ROOT: Low, "Is not kept from running as the administrator", "The image decides which user it runs as.";
    UNLIMITED: Low, "Has no memory limit", "A fault in it can starve other programs on its machine.";
}
