fn main() -> std::process::ExitCode {
    git_review::main()
}
