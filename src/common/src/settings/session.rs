//! Sessions, DDL and the operation log.

super::settings! {
    /// Let TRANSFORM, MAP and REDUCE run scripts on the server.
    TRANSFORM: bool = "skep.transform.enabled", "false", server_only true;
}
