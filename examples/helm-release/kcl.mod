[package]
name = "helm-release"
version = "0.1.0"
