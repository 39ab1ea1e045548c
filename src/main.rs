fn main() -> std::process::ExitCode {
    plan_triage::main()
}

/// A large plan is millions of small allocations. On Linux it stands in for `malloc` itself, which is faster still:
/// as Rust's allocator it takes the path for aligned blocks every time.
#[cfg_attr(not(target_os = "linux"), global_allocator)]
#[used]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
