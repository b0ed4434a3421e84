//! The planner, on a simulated LSM.

#![cfg(test)]

mod cases;
mod pace;
mod properties;
mod simulation;
