//! What a worker gives up before it sees a program.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;

use rustix::process::{self, DumpableBehavior, Resource, Rlimit, Signal};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::wire::Confinement;

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

/// Deep evaluation maps further stacks, and touches little of them.
const ROOM_FOR_STACKS: u64 = 2 * if cfg!(debug_assertions) { 1 << 30 } else { 256 << 20 };

/// Sets the limits of this process, and installs its seccomp filter.
pub fn confine(confinement: Confinement) -> Result<(), String> {
    let step = |name: &str, result: Fallible| result.map_err(|error| format!("cannot {name}: {error}"));
    step("start clean", check_inheritance())?;
    step("set its limits", limit(confinement))?;
    step(
        "install its seccomp filter",
        filter().and_then(|program| Ok(seccompiler::apply_filter_all_threads(&program)?)),
    )
}

/// Checks that the worker inherited nothing. The host arranges that, but a worker does not rely on it.
fn check_inheritance() -> Fallible {
    if std::env::vars_os().next().is_some() {
        return Err("it has an environment".into());
    }
    // The listing holds its own descriptor too.
    if fs::read_dir("/proc/self/fd")?.count() > 4 {
        return Err("it has descriptors besides its pipes".into());
    }
    Ok(())
}

fn limit(Confinement { memory, cpu_seconds }: Confinement) -> Fallible {
    rustix::thread::set_name(c"ken-sandbox")?;
    // A host that is gone by now has closed its pipes, so the next message ends the worker.
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // A core limit alone does not stop a dump into a pipe.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // The stack and the allocator have reserved far more than they use.
    let reserved = crate::size::of("self", "VmSize").ok_or("/proc does not give its size")?;
    let address_space = reserved.saturating_add(ROOM_FOR_STACKS).saturating_add(memory);
    for (resource, most) in [
        (Resource::As, address_space),
        (Resource::Cpu, cpu_seconds),
        (Resource::Core, 0),
        (Resource::Fsize, 0),
        (Resource::Nofile, 0),
        (Resource::Nproc, 0),
    ] {
        let most = process::getrlimit(resource).current.map_or(most, |inherited| inherited.min(most));
        process::setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) })?;
    }
    Ok(())
}

/// Any other call kills the process, as does a call in another architecture's numbering.
fn filter() -> Fallible<BpfProgram> {
    let when = |argument, operator, value: i32| -> Fallible<SeccompRule> {
        let condition =
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, operator, value as u32 as u64)?;
        Ok(SeccompRule::new(vec![condition])?)
    };
    let first_is = |value| when(0, SeccompCmpOp::Eq, value);
    let is_not_code = || when(2, SeccompCmpOp::MaskedEq(libc::PROT_EXEC as u64), 0);
    let mut rules = BTreeMap::from([
        (libc::SYS_read, vec![first_is(0)?]),
        (libc::SYS_write, vec![first_is(1)?, first_is(2)?]),
        (libc::SYS_mmap, vec![is_not_code()?]),
        (libc::SYS_mprotect, vec![is_not_code()?]),
        // An allocator names its mappings.
        (libc::SYS_prctl, vec![first_is(libc::PR_SET_VMA)?]),
        // To abort, a process signals itself.
        (libc::SYS_tgkill, vec![first_is(std::process::id().try_into()?)?]),
    ]);
    let always = [
        libc::SYS_brk,
        libc::SYS_madvise,
        libc::SYS_mremap,
        libc::SYS_munmap,
        // For the allocator, and the seeds of hash tables.
        libc::SYS_clock_gettime,
        libc::SYS_futex,
        libc::SYS_getcpu,
        libc::SYS_getrandom,
        libc::SYS_getrusage,
        libc::SYS_sched_yield,
        // For ending.
        libc::SYS_exit,
        libc::SYS_exit_group,
        libc::SYS_getpid,
        libc::SYS_gettid,
        libc::SYS_restart_syscall,
        libc::SYS_rt_sigaction,
        libc::SYS_rt_sigprocmask,
        libc::SYS_rt_sigreturn,
        libc::SYS_sigaltstack,
    ];
    rules.extend(always.map(|call| (call, Vec::new())));
    let architecture = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(rules, SeccompAction::KillProcess, SeccompAction::Allow, architecture)?
        .try_into()?)
}
