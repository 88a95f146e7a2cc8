//! The binary transports, SASL and NOSASL: one call after another on a connection that owns its sessions.

use std::io;

use tokio::time::{Instant, timeout_at};

use super::{Channel, Connection, Gate};
use crate::limits;
use crate::service::{Caller, Service, refuse};
use crate::wire::sasl;

/// Enough for the name and number of any call.
const HEADER_BYTES: usize = 40;

pub async fn serve_bare(service: &Service, gate: &Gate, connection: Connection) -> io::Result<()> {
    let Connection { stream, address, login_deadline, refusal } = connection;
    let mut channel = Channel::bare(Box::new(stream));
    let needs_login = "This server needs a login, which NOSASL cannot carry; connect with SASL PLAIN or over HTTP";
    let Some(reason) = refusal.or(gate.logins.required().then(|| needs_login.into())) else {
        return channel.serve(service, Caller::remote(address, None), Some(login_deadline)).await;
    };
    let call = timeout_at(login_deadline, channel.receive(limits::LOGIN_BYTES)).await??;
    channel.refuse(&call, io::Error::other(reason)).await
}

pub async fn serve_sasl(service: &Service, gate: &Gate, connection: Connection) -> io::Result<()> {
    let Connection { stream, address, login_deadline, refusal } = connection;
    let mut channel = Channel::framed(Box::new(stream));
    let login = async {
        // The statuses are ignored: for the second step Java says COMPLETE, and other clients OK.
        let (_, mechanism) = channel.negotiation().await?;
        let (_, response) = channel.negotiation().await?;
        if let Some(reason) = refusal {
            return Err(io::Error::other(reason));
        }
        if mechanism != sasl::PLAIN {
            return Err(io::Error::other("Not supported by Skep: Kerberos, and any SASL mechanism but PLAIN"));
        }
        let (user, password) = sasl::credentials(&response).ok_or(io::Error::other("Malformed SASL PLAIN response"))?;
        gate.logins.with_password(user, password, address.ip()).await.map_err(|refusal| io::Error::other(refusal.0))
    };
    match timeout_at(login_deadline, login).await? {
        Ok(user) => {
            channel.send(&sasl::message(sasl::COMPLETE, &[])).await?;
            channel.serve(service, Caller::remote(address, Some(user)), None).await
        }
        Err(error) => {
            channel.send(&sasl::message(sasl::BAD, error.to_string().as_bytes())).await?;
            Err(error)
        }
    }
}

impl Channel {
    /// Answers calls until the client leaves, and then closes the sessions that it opened.
    pub async fn serve(
        mut self,
        service: &Service,
        mut caller: Caller,
        first_call_by: Option<Instant>,
    ) -> io::Result<()> {
        let _sessions = service.own_sessions(&mut caller);
        let mut deadline = first_call_by;
        loop {
            let received = match deadline.take() {
                Some(deadline) => timeout_at(deadline, self.receive(limits::MESSAGE_BYTES)).await?,
                None => self.receive(limits::MESSAGE_BYTES).await,
            };
            let call = match received {
                Err(error) if error.kind() == io::ErrorKind::InvalidData => return self.refuse_unread(error).await,
                other => other?,
            };
            let mut reply = self.blank_message();
            tokio::select! {
                biased;
                answered = service.call(&caller, &call, &mut reply) => answered?,
                error = self.hangup() => return Err(error),
            }
            self.send_message(reply).await?;
        }
    }

    /// Ends if the client leaves while it waits for an answer, so that its statement does not run on for nobody.
    async fn hangup(&mut self) -> io::Error {
        match self.fill(1).await {
            Ok(()) => std::future::pending().await,
            Err(error) => error,
        }
    }

    /// Refuses a message that will not be decoded. Clients read only once they have sent it all, so the rest of it is
    /// thrown away for a while: closing at once would reset the connection and lose the reason.
    async fn refuse_unread(&mut self, error: io::Error) -> io::Result<()> {
        let deadline = Instant::now() + limits::LINGER;
        _ = timeout_at(deadline, self.fill(HEADER_BYTES)).await;
        let head = self.received.split().freeze();
        let refused = self.refuse(&head, error).await;
        _ = timeout_at(deadline, tokio::io::copy(&mut self.stream, &mut tokio::io::sink())).await;
        refused
    }

    async fn refuse(&mut self, call: &[u8], error: io::Error) -> io::Result<()> {
        let mut reply = self.blank_message();
        refuse(call, &error.to_string(), &mut reply)?;
        self.send_message(reply).await?;
        Err(error)
    }
}
