//! serde reads a null as a field that is not there. Where null is a value, the two are kept apart.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse_quote;

use crate::model::{Kind, Shape};

/// The optional fields that can be null, and for each whether its type needs another `Option` for that.
#[derive(Default)]
pub struct Nulls(HashMap<String, bool>);

impl Nulls {
    /// Records an optional field, if its shape allows null.
    pub fn note(&mut self, stand_in: &str, shape: &Shape) {
        let holds_null = matches!(shape.kind, Kind::Any | Kind::Nothing);
        if holds_null || shape.nullable {
            self.0.insert(stand_in.trim_end_matches('-').to_owned(), !holds_null);
        }
    }

    /// Rewrites the recorded fields in `tokens`, so that a null survives a round trip.
    pub fn keep(&self, tokens: TokenStream) -> syn::Result<TokenStream> {
        if self.0.is_empty() {
            return Ok(tokens);
        }
        let mut file: syn::File = syn::parse2(tokens)?;
        for item in &mut file.items {
            let syn::Item::Struct(item) = item else { continue };
            for field in &mut item.fields {
                let Some(needs_option) =
                    field.ident.as_ref().and_then(|ident| self.0.get(&ident.to_string()))
                else {
                    continue;
                };
                field.attrs.push(parse_quote!(#[serde(default, deserialize_with = "keep_null")]));
                if *needs_option {
                    let ty = &field.ty;
                    field.ty = parse_quote!(::std::option::Option<#ty>);
                }
            }
        }
        file.items.push(parse_quote! {
            fn keep_null<'de, D: ::serde::Deserializer<'de>, T: ::serde::Deserialize<'de>>(
                deserializer: D,
            ) -> ::std::result::Result<::std::option::Option<T>, D::Error> {
                T::deserialize(deserializer).map(Some)
            }
        });
        Ok(file.into_token_stream())
    }
}
