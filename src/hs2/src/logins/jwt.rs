//! Bearer tokens, signed by an identity provider whose public keys are in a JWKS file.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use jsonwebtoken::jwk::{AlgorithmParameters, JwkSet};
use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JwtConfig {
    /// Read for each token, so that keys can be rotated without a restart.
    pub keys: PathBuf,
    issuer: String,
    audience: String,
}

pub struct Jwt(JwtConfig);

#[derive(Deserialize)]
struct Claims {
    sub: String,
}

impl Jwt {
    pub fn new(config: &JwtConfig) -> anyhow::Result<Self> {
        let jwt = Self(config.clone());
        jwt.keys()?;
        Ok(jwt)
    }

    /// The user whom a valid token names.
    pub fn subject(&self, token: &str) -> anyhow::Result<String> {
        let header = jsonwebtoken::decode_header(token)?;
        let set = self.keys()?;
        let key = match (&header.kid, set.keys.as_slice()) {
            (None, [only]) => Some(only),
            (id, _) => id.as_ref().and_then(|id| set.find(id)),
        };
        // The library refuses an algorithm that is not of the key's family, so the header cannot choose a weaker one.
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        validation.set_issuer(&[&self.0.issuer]);
        validation.set_audience(&[&self.0.audience]);
        validation.validate_nbf = true;
        let key = DecodingKey::from_jwk(key.context("the token names no known key")?)?;
        let subject = jsonwebtoken::decode::<Claims>(token, &key, &validation)?.claims.sub;
        ensure!(!subject.is_empty(), "the token's subject is empty");
        Ok(subject)
    }

    fn keys(&self) -> anyhow::Result<JwkSet> {
        let read = || anyhow::Ok(serde_json::from_slice::<JwkSet>(&std::fs::read(&self.0.keys)?)?);
        let set = read().with_context(|| format!("cannot read the JWKS file {}", self.0.keys.display()))?;
        let shared = set.keys.iter().any(|key| matches!(key.algorithm, AlgorithmParameters::OctetKey(_)));
        ensure!(!shared, "{} holds a shared secret; only public keys are accepted", self.0.keys.display());
        Ok(set)
    }
}
