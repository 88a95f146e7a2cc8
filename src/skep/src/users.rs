//! `skep user`.

use std::io::IsTerminal;
use std::os::unix::fs::DirBuilderExt;

use anyhow::ensure;
use hs2::PasswordFile;

use crate::cli::{Folder, UserAction};
use crate::config::Config;

pub fn run(folder: &Folder, action: UserAction) -> anyhow::Result<()> {
    let config = Config::load(folder)?;
    let path = config.password_file();
    let file = PasswordFile::new(path.clone());
    match action {
        UserAction::Add { name } => {
            let (password, is_first) = (new_password()?, !path.exists());
            if path.starts_with(&config.data_dir) {
                std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&config.data_dir)?;
            }
            file.set(&name, &password)?;
            if is_first {
                eprintln!(
                    "Created {}. A server that is running needs a restart before it asks for logins.",
                    path.display()
                );
            }
        }
        UserAction::Remove { name } => file.remove(&name)?,
        UserAction::List => file.read()?.keys().for_each(|name| println!("{name}")),
    }
    Ok(())
}

fn new_password() -> anyhow::Result<String> {
    if !std::io::stdin().is_terminal() {
        return Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default());
    }
    let password = ask_password("Password: ")?;
    ensure!(ask_password("Once more: ")? == password, "the passwords differ");
    Ok(password)
}

pub fn ask_password(prompt: &str) -> std::io::Result<String> {
    let terminal = console::Term::stderr();
    terminal.write_str(prompt)?;
    terminal.read_secure_line()
}
