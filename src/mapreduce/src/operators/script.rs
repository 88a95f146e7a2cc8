//! The Transform Operator: pipes rows through a program.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use async_trait::async_trait;
use common::settings::execution::SCRIPT_PARTIAL_CONSUMPTION;
use common::settings::session::TRANSFORM;
use common::{Batch, Error, Result};
use formats::RowCodec;
use functions::Projector;
use plan::ColumnId;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use super::{Operator, Output};
use crate::context::JobContext;

const READ_BYTES: usize = 1 << 18;
const KEPT_STDERR_BYTES: usize = 2048;

pub struct Script {
    plan: plan::Script,
    args: Projector,
    encoder: RowCodec,
    decoder: RowCodec,
    /// Started at the first row, as in Hive.
    program: Option<Program>,
}

struct Program {
    child: Child,
    /// Gone once the program has stopped reading.
    stdin: Option<ChildStdin>,
    stdout: ChildStdout,
    stdout_ended: bool,
    stderr: JoinHandle<Vec<u8>>,
    /// Printed, but not yet a whole line.
    printed: Vec<u8>,
    _folder: TempDir,
}

impl Script {
    pub fn new(plan: &plan::Script, input: &[ColumnId], job: &JobContext) -> Result<Self> {
        if !job.env.settings.get(&TRANSFORM) {
            return Err(Error::execution("TRANSFORM needs skep.transform.enabled=true in the server's configuration"));
        }
        Ok(Self {
            args: Projector::new(&plan.args, input, &job.env)?,
            encoder: RowCodec::new(&plan.input, &job.env)?,
            decoder: RowCodec::new(&plan.output, &job.env)?,
            plan: plan.clone(),
            program: None,
        })
    }

    /// Writes all of `input` while passing on what the program prints, so that neither pipe can stall the other. With
    /// no input, reads to the end.
    async fn exchange(&mut self, mut input: &[u8], out: &mut Output) -> Result<()> {
        let Some(program) = &mut self.program else { return Ok(()) };
        let to_end = input.is_empty();
        while if to_end { !program.stdout_ended } else { !input.is_empty() && program.stdin.is_some() } {
            program.printed.reserve(READ_BYTES);
            let writing = async { Some(program.stdin.as_mut().filter(|_| !to_end)?.write(input).await) };
            tokio::select! {
                Some(written) = writing => match written {
                    Ok(count) => input = &input[count..],
                    Err(_) => program.stdin = None,
                },
                read = program.stdout.read_buf(&mut program.printed), if !program.stdout_ended => {
                    program.stdout_ended = read? == 0;
                    if let Some(lines) = program.take_lines(out.job())? {
                        out.send(self.decoder.decode(lines.into())?).await?;
                    }
                }
            }
        }
        Ok(())
    }

    fn failure(&self, what: &str) -> Error {
        Error::execution(format!("The script '{}' {what}", self.plan.command))
    }
}

#[async_trait]
impl Operator for Script {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        if self.program.is_none() {
            let started = Program::start(&self.plan, out.job());
            self.program = Some(started.map_err(|error| self.failure(&format!("cannot start: {error}")))?);
        }
        let mut text = Vec::new();
        self.encoder.encode(&self.args.evaluate(&batch)?, &mut text)?;
        self.exchange(&text, out).await
    }

    async fn boundary(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        let Some(program) = &mut self.program else { return Ok(()) };
        let read_everything = program.stdin.take().is_some();
        if out.is_satisfied() {
            return Ok(());
        }
        self.exchange(&[], out).await?;
        let program = self.program.as_mut().expect("it was there a moment ago");
        let status = program.child.wait().await?;
        if !status.success() {
            let said = (&mut program.stderr).await.unwrap_or_default();
            return Err(self.failure(&format!("ended with {status}: {}", String::from_utf8_lossy(&said).trim())));
        }
        if !read_everything && !out.job().env.settings.get(&SCRIPT_PARTIAL_CONSUMPTION) {
            return Err(self.failure("did not read all rows; hive.exec.script.allow.partial.consumption allows that"));
        }
        Ok(())
    }
}

impl Program {
    fn start(script: &plan::Script, job: &Arc<JobContext>) -> std::io::Result<Self> {
        let folder = tempfile::tempdir_in(&*job.scratch)?;
        for resource in &script.resources {
            std::os::unix::fs::symlink(resource, folder.path().join(resource.file_name().unwrap_or_default()))?;
        }
        let mut words = split_command(&script.command).into_iter();
        let name = words.next().unwrap_or_default();
        let mut command = Command::new(program_path(&name, folder.path()));
        // The program sees the session's settings, as in Hive, and of the server's environment only how to run things.
        let settings = job.env.settings.iter().filter(|(name, _)| name.contains('.'));
        let inherited = ["PATH", "LANG"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.args(words).current_dir(folder.path()).env_clear().envs(inherited);
        command.envs(settings.map(|(name, value)| (name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).kill_on_drop(true).spawn()?;
        Ok(Self {
            stdin: child.stdin.take(),
            stdout: child.stdout.take().expect("it is piped"),
            stdout_ended: false,
            stderr: tokio::spawn(last_words(child.stderr.take().expect("it is piped"))),
            printed: Vec::new(),
            child,
            _folder: folder,
        })
    }

    fn take_lines(&mut self, job: &JobContext) -> Result<Option<Vec<u8>>> {
        let end = match self.printed.iter().rposition(|&byte| byte == b'\n') {
            _ if self.stdout_ended => self.printed.len(),
            None if self.printed.len() > job.pool.task_share() => {
                return Err(job.pool.exceeded("A line from the script"));
            }
            newline => newline.map_or(0, |at| at + 1),
        };
        Ok((end > 0).then(|| self.printed.drain(..end).collect()))
    }
}

impl Drop for Program {
    /// Ends the program's own children too.
    fn drop(&mut self) {
        self.stderr.abort();
        if let Some(group) = self.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            _ = kill_process_group(group, Signal::KILL);
        }
    }
}

async fn last_words(mut stderr: ChildStderr) -> Vec<u8> {
    let mut said = Vec::with_capacity(2 * KEPT_STDERR_BYTES);
    while stderr.read_buf(&mut said).await.is_ok_and(|count| count > 0) {
        said.drain(..said.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    said
}

/// A file from ADD FILE comes before the programs on the PATH.
fn program_path(name: &str, folder: &Path) -> PathBuf {
    Some(folder.join(name)).filter(|path| path.is_file()).unwrap_or_else(|| name.into())
}

/// Hive runs no shell: it splits at spaces outside quotes, and a backslash means nothing.
fn split_command(command: &str) -> Vec<String> {
    let mut words = Vec::new();
    let (mut word, mut quote): (Option<String>, _) = (None, None);
    for character in command.chars() {
        match (character, quote) {
            (' ', None) => words.extend(word.take()),
            ('\'' | '"', None) => (word, quote) = (word.or(Some(String::new())), Some(character)),
            _ if Some(character) == quote => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}
