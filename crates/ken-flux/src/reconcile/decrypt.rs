//! `spec.decryption`: between the render, which sees only ciphertext, and the apply.

use ken::Validator;
use ken::gate::needs_decrypting;
use ken_object::SecretsBuilder;
use ken_object::json::type_of;
use ken_object::sops::is_encrypted;
use serde_json::Value as Json;

use super::Attempt;
use crate::api::Decryption;
use crate::api::reason::DECRYPTION_FAILED;
use crate::failure::Failure;
use crate::objects::prepare::target_of;
use crate::source::RunProgram;
use crate::source::sops::{Keys, encrypted_file};

impl Attempt<'_> {
    /// Decrypts `objects`, and passes the plain objects through the gate again.
    pub(super) async fn decrypt(
        &mut self,
        program: &RunProgram,
        mut objects: Vec<Json>,
    ) -> Result<Vec<Json>, Failure> {
        let run = self.run.clone();
        let Some(decryption) = &run.spec.decryption else { return Ok(objects) };
        let fail = |object: &Json, why: &str| {
            Failure::new(DECRYPTION_FAILED, format!("cannot decrypt {}: {why}", target_of(object)))
        };
        if let Some((object, key)) = objects.iter().find_map(|object| Some((object, encrypted_file(object)?)))
        {
            return Err(fail(
                object,
                &format!("`{key}` is a whole encrypted file: encrypt the Secret itself"),
            ));
        }
        let validator = definitions_for(&objects, program).await?;
        let encrypted: Vec<_> =
            objects.iter_mut().filter(|object| needs_decrypting(object, &validator)).collect();
        if encrypted.is_empty() {
            self.record.decrypted = Some(SecretsBuilder::default().build());
            return Ok(objects);
        }
        let keys = self.keys(decryption).await?;
        let mut plain = Vec::new();
        for object in encrypted {
            keys.decrypt(object, &mut plain).map_err(|why| fail(object, &why))?;
        }
        let mut secrets = SecretsBuilder::default();
        plain.iter().for_each(|value| secrets.add_value(value));
        self.record.decrypted = Some(secrets.build());
        program.check_decrypted(objects).await
    }

    async fn keys(&self, decryption: &Decryption) -> Result<Keys, Failure> {
        let Some(secret) = &decryption.secret_ref else {
            return Err(Failure::new(
                DECRYPTION_FAILED,
                "`decryption.secretRef` must name a Secret with age keys",
            ));
        };
        let fail = |why: &str| {
            Failure::new(
                DECRYPTION_FAILED,
                format!("cannot use the keys in the Secret {}: {why}", secret.name),
            )
        };
        let found = self.read_local("Secret", &secret.name).await?.ok_or_else(|| fail("it was not found"))?;
        Keys::of_secret(&found).map_err(|why| fail(&why))
    }
}

/// A validator with the CRDs of the encrypted objects. Some kinds are stored with their `sops` block.
async fn definitions_for(objects: &[Json], program: &RunProgram) -> Result<Validator, Failure> {
    let mut types: Vec<_> = objects.iter().filter(|object| is_encrypted(object)).map(type_of).collect();
    types.retain(|(api_version, _)| api_version.contains('.'));
    types.sort_unstable();
    types.dedup();
    let mut definitions = Vec::new();
    for (api_version, kind) in &types {
        let found = program.cluster.definition(api_version, kind).await;
        definitions.extend(found.map_err(|error| Failure::request(DECRYPTION_FAILED, kind, &error))?);
    }
    let rendered = objects.iter().filter(|object| !types.is_empty() && target_of(object).is_crd());
    let mut validator = Validator::default();
    for definition in definitions.iter().chain(rendered) {
        validator.add_definition(definition);
    }
    Ok(validator)
}
