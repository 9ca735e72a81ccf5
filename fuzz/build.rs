fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=../include");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .include("../include")
        .files(["src/models.cpp", "src/calls.cpp"])
        .compile("targets");
}
