[package]
name = "fleet"
