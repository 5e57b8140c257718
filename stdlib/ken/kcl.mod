[package]
name = "ken"
version = "0.1.0"
description = "Schemas for components, and for the seams between systems"
