//! Drops a thread's privileges before it starts a tool, which inherits the restrictions.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// The most memory of a tool in the sandbox, and the largest file that it may write.
const MOST_BYTES: u64 = 4 << 30;

/// What a program needs to start: its loader, its libraries, and the interpreter of a script.
const SYSTEM: [&str; 12] = [
    "/bin",
    "/dev/urandom",
    "/etc/ld.so.cache",
    "/lib",
    "/lib64",
    "/nix/store",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/lib",
    "/usr/share/zoneinfo",
];

/// The system calls that open a socket. Unix sockets are refused too, since a resolver or an SSH master would pass
/// traffic on. An io_uring can also make sockets.
const NETWORK_CALLS: &[i64] = &[libc::SYS_socket, libc::SYS_io_uring_setup];

/// The ways to other processes, to the kernel's keys, and to changing a file, which Landlock may leave open.
const OUTSIDE_CALLS: &[i64] = &[
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_pidfd_getfd,
    libc::SYS_setsid,
    libc::SYS_unshare,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_truncate,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    SYS_FCHMODAT2,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

/// The number of `fchmodat2`, which is the same on every architecture. `libc` names it only on some.
const SYS_FCHMODAT2: i64 = 452;
/// With this bit set, a call's number on x86_64 is that of the same call in the x32 numbering.
const X32: i64 = 0x4000_0000;

/// Keeps this thread and its children from the network.
pub fn from_network() -> Fallible {
    refuse(NETWORK_CALLS)
}

/// Lets this thread and its children read only `folder` and what `program` needs to start, and write only in `home`.
pub fn to_folder(program: &Path, folder: &Path, home: &Path) -> Fallible {
    // Descriptors that ken inherited would lead past Landlock.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    restrict_files(&program.canonicalize()?, folder, home)?;
    // Root keeps only its access to other users' files, which Landlock limits.
    let mut held = capabilities(None)?;
    held.effective &= CapabilitySet::DAC_OVERRIDE;
    held.permitted &= CapabilitySet::DAC_OVERRIDE;
    held.inheritable = CapabilitySet::empty();
    set_capabilities(None, held)?;
    refuse(&[NETWORK_CALLS, OUTSIDE_CALLS].concat())
}

/// Limits a tool's CPU time, so that a runaway tool ends even if ken is killed first.
pub fn limit_cpu(child: &Child, time_limit: Duration) {
    let cores = ken_host::threads().get() as u64;
    limit(child, Resource::Cpu, time_limit.as_secs().saturating_add(2).saturating_mul(cores));
}

/// Bounds the memory and the files of a tool that has just started.
pub fn limit_memory(child: &Child) {
    // Go reserves far more address space than it uses, so only what it may write to is counted.
    limit(child, Resource::Data, MOST_BYTES);
    limit(child, Resource::Fsize, MOST_BYTES);
    limit(child, Resource::Core, 0);
}

fn limit(child: &Child, resource: Resource, most: u64) {
    let most = rustix::process::getrlimit(resource).current.map_or(most, |inherited| inherited.min(most));
    // This fails only for a process that has ended.
    let _ =
        prlimit(Some(Pid::from_child(child)), resource, Rlimit { current: Some(most), maximum: Some(most) });
}

fn restrict_files(program: &Path, folder: &Path, home: &Path) -> Fallible {
    let newest = ABI::V6;
    let installation = program.parent().filter(|bin| bin.ends_with("bin")).and_then(Path::parent);
    let libraries = installation.map(|top| top.join("lib"));
    let to_start = SYSTEM.iter().map(Path::new).chain([program]).chain(libraries.as_deref());
    let required = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))
        .map_err(|_| "this kernel has no Landlock, which came with Linux 5.13")?;
    required
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(newest))?
        .scope(Scope::from_all(newest))?
        .create()?
        .add_rules(path_beneath_rules(to_start, AccessFs::from_read(newest)))?
        .add_rules(path_beneath_rules([folder], AccessFs::ReadFile | AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(
            [home, Path::new("/dev/null")],
            AccessFs::from_all(newest) & !AccessFs::Execute,
        ))?
        .restrict_self()?;
    Ok(())
}

/// Makes `calls` fail with "permission denied".
fn refuse(calls: &[i64]) -> Fallible {
    let mut rules: BTreeMap<_, _> = calls.iter().map(|call| (*call, Vec::new())).collect();
    // A pair of datagram sockets can send to any named one. Other pairs are only pipes.
    let kind = SeccompCmpOp::MaskedEq(libc::SOCK_DGRAM as u64 | libc::SOCK_RDM as u64);
    let is_datagram = SeccompCondition::new(1, SeccompCmpArgLen::Dword, kind, libc::SOCK_DGRAM as u64)?;
    rules.insert(libc::SYS_socketpair, vec![SeccompRule::new(vec![is_datagram])?]);
    if cfg!(target_arch = "x86_64") {
        rules.extend(rules.clone().into_iter().map(|(call, conditions)| (call | X32, conditions)));
    }
    let refusal = SeccompAction::Errno(libc::EACCES as u32);
    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}
