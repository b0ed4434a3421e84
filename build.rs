//! Link flags for the library inside the jars.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Rust's threads may still be ending when a class loader is collected: never unmap their code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // Lets a crash report be matched with the build that made it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--build-id");
    // Export only this crate's JNI functions, not a dependency's C interface or section bounds.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--exclude-libs,ALL");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,start-stop-visibility=hidden");
    // A symbol that the oldest glibc lacks must fail the link, not the load on a server.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,defs");
}
