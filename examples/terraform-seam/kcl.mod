[package]
name = "terraform-seam"
version = "0.1.0"

[dependencies]
ken = { path = "../../stdlib/ken" }
