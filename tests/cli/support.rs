use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::cluster::Cluster;

pub const BINARY: &str = env!("CARGO_BIN_EXE_gemfall");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const SEEDS: &str = "--server-seed 0000000000000000000000000000000000000000000000000000000000000000 --client-seed gemfall";

/// An empty folder to run commands in. `tests/rules` is copied in as `rules`.
pub struct Sandbox {
    folder: TempDir,
    /// Where commands find their ledger, if not in `gemfall.db`.
    pub cluster: Option<Cluster>,
}

/// Makes two tests of each function that takes a `Sandbox`.
#[macro_export]
macro_rules! on_each_ledger {
    ($($test:ident),* $(,)?) => {
        mod sqlite {$(
            #[test]
            fn $test() {
                super::$test(super::Sandbox::new());
            }
        )*}
        mod postgres {$(
            #[test]
            #[ignore = "needs PostgreSQL's programs"]
            fn $test() {
                super::$test(super::Sandbox::on_postgres());
            }
        )*}
    };
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: TempDir::new().unwrap(), cluster: None };
        sandbox.copy_folder("tests/rules", "rules");
        sandbox
    }

    pub fn on_postgres() -> Self {
        Self { cluster: Some(Cluster::start()), ..Self::with_key() }
    }

    /// Its commands are given a key for their ledger.
    pub fn with_key() -> Self {
        let sandbox = Self::new();
        sandbox.write("ledger.key", "5e".repeat(32));
        sandbox
    }

    /// All that the ledger holds, as text.
    pub fn ledger_text(&self) -> String {
        let file = || String::from_utf8_lossy(&fs::read(self.path("gemfall.db")).unwrap()).into();
        self.cluster.as_ref().map_or_else(file, Cluster::dump)
    }

    pub fn copy_folder(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to)).unwrap();
        for entry in fs::read_dir(Path::new(ROOT).join(from)).unwrap().flatten() {
            fs::copy(entry.path(), self.path(to).join(entry.file_name())).unwrap();
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_remove("GEMFALL_LEDGER")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR")
            .env_remove("PGPASSWORD")
            .env_remove("GEMFALL_KEY_FILE")
            .envs(
                Some(self.path("ledger.key"))
                    .filter(|key| key.exists())
                    .map(|key| ("GEMFALL_KEY_FILE", key)),
            )
            .envs(self.cluster.iter().map(|cluster| ("GEMFALL_LEDGER", cluster.address())));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(line).unwrap());
        command
    }

    /// A shell in which `gemfall` is the binary under test.
    fn shell_named(&self, program: &str) -> Command {
        let folders = env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>();
        let path = env::join_paths(
            [Path::new(BINARY).parent().unwrap().into()].into_iter().chain(folders),
        );
        let mut command = self.program(program);
        command.env("PATH", path.unwrap());
        command
    }

    /// A script for bash.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.shell_named("bash");
        command.args(["-ec", script]);
        command
    }

    /// A line for the shell that gemfall quotes its printed commands for.
    #[cfg(unix)]
    pub fn pasted(&self, line: &str) -> Command {
        self.shell(line)
    }

    #[cfg(windows)]
    pub fn pasted(&self, line: &str) -> Command {
        use std::os::windows::process::CommandExt;
        let mut command = self.shell_named("cmd");
        command.args(["/d", "/c"]).raw_arg(line);
        command
    }

    /// Checks that no other user may open a file.
    #[cfg(unix)]
    pub fn assert_private(&self, name: &str) {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(self.path(name)).unwrap().mode() & 0o777, 0o600, "{name}");
    }

    #[cfg(windows)]
    pub fn assert_private(&self, name: &str) {
        use windows_permissions::constants::{SeObjectType, SecurityInformation};
        use windows_permissions::{utilities, wrappers};
        let (path, kind) = (self.path(name), SeObjectType::SE_FILE_OBJECT);
        let descriptor =
            wrappers::GetNamedSecurityInfo(&path, kind, SecurityInformation::Dacl).unwrap();
        // The system's own account can open any file anyway.
        let allowed = [utilities::current_process_sid().unwrap().to_string(), "S-1-5-18".into()];
        let list = descriptor.dacl().unwrap();
        for index in 0..list.len() {
            let account = list.get_ace(index).unwrap().sid().unwrap().to_string();
            assert!(allowed.contains(&account), "{name} is open to {account}");
        }
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    pub fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, 0, "{line}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    pub fn lines(&self, line: &str) -> Vec<Value> {
        json_lines(&self.ok(&format!("{line} --json")))
    }

    pub fn json(&self, line: &str) -> Value {
        let [value] = self.lines(line).try_into().unwrap();
        value
    }

    /// Runs a command that must exit 2 with these words, and print no result.
    pub fn refused(&self, line: &str, words: &str) {
        let ran = self.run(line);
        assert!(
            ran.code == 2 && ran.stderr.contains(words),
            "{line}: exit {}\n{}",
            ran.code,
            ran.stderr
        );
        assert_eq!(ran.stdout, "", "{line}");
    }

    /// Commits a session, and gives its id.
    pub fn commit(&self, arguments: &str) -> String {
        self.json(&format!("commit {arguments}"))["session"].as_str().unwrap().into()
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(!stderr.contains("panicked"), "{stderr}");
    Ran { code: output.status.code().unwrap_or(-1), stdout, stderr }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn without_receipt(mut round: Value) -> Value {
    round.as_object_mut().unwrap().remove("receipt");
    round
}

pub fn signal(process: u32, name: &str) {
    assert!(
        Command::new("bash")
            .args(["-c", &format!("kill -{name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}
