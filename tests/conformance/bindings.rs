//! Each binding's driver, and the binding's own tests.

use crate::support::{Scratch, has_programs, installed, root, run, skip};
use crate::{archive, build_folder, command, conforms, driver, succeed};

#[test]
fn cpp_with_and_without_exceptions() {
    let scratch = Scratch::new();
    for options in [
        "-std=c++17 -fno-exceptions -fno-rtti",
        "-std=c++20 -fsanitize=address,undefined -fno-sanitize-recover=all",
    ] {
        let build = format!("c++ {options} -Wall -Wextra -Werror -pedantic -Iinclude {{}} {{}} -o {{}}");
        succeed(&mut command(&build, &[&driver("driver.cpp"), &archive(), &scratch.path("driver")]));
        conforms(&mut command("{}", &[&scratch.path("driver")]));
    }
}

#[test]
fn java() {
    if has_programs(&["cmake", "javac", "java"]) {
        let build = build_folder("java");
        let configure = "cmake -S bindings/java -B {} -DDUNNOCK_ARCHIVE={} -DCMAKE_CXX_FLAGS=-Werror";
        succeed(&mut command(configure, &[&build, &archive()]));
        succeed(&mut command("cmake --build {}", &[&build]));
        let java = "java -ea -Xcheck:jni -cp {}/dunnock.jar -Djava.library.path={} {}";
        conforms(&mut command(java, &[&build, &build, &driver("Driver.java")]));
    }
}

#[test]
fn python() {
    if !has_programs(&["cmake", "python3"]) {
        return;
    }
    if run(&mut command("python3 -", &[]), "import mypy, nanobind, numpy, pytest, scikit_build_core").code
        != Some(0)
    {
        return skip("needs the Python packages nanobind, scikit-build-core, numpy, pytest and mypy");
    }
    let (build, site) = (build_folder("python"), Scratch::new());
    let install =
        "python3 -m pip install --no-build-isolation --no-deps --config-settings=build-dir={} --target {} .";
    succeed(command(install, &[&build, &site.path("")]).env("DUNNOCK_ARCHIVE", archive()));
    conforms(
        command("python3 {}", &[&driver("driver.py")])
            .env("PYTHONPATH", site.path(""))
            .env("PYTHONUTF8", "1"),
    );
    let tests =
        "python3 -m pytest -q -p no:cacheprovider --import-mode=importlib bindings/python/test_dunnock.py";
    succeed(command(tests, &[]).env("PYTHONPATH", site.path("")));
    // The stub of the native module is generated, so the package is checked as installed.
    succeed(&mut command("python3 -m mypy --cache-dir={} {}", &[&build.join("mypy"), &site.path("dunnock")]));
}

#[test]
fn webassembly_and_its_page() {
    let package = root().join("bindings/js");
    if !package.join("node_modules").exists() {
        return skip("needs `npm ci` in bindings/js");
    }
    succeed(command("npm run build", &[]).current_dir(&package));
    conforms(&mut command("node {}", &[&driver("driver.mjs")]));
    succeed(command("node --test test/api.test.mjs", &[]).current_dir(&package));

    let recordings = installed("/usr/share/pocketsphinx/test/data", "pocketsphinx-testdata");
    let model = installed("/usr/share/pocketsphinx/model/en-us", "pocketsphinx-en-us");
    if has_programs(&["chromium"]) && recordings.and(model).is_some() {
        let mut page = command("node --test test/page.test.mjs", &[]);
        succeed(page.current_dir(&package).env("DUNNOCK", env!("CARGO_BIN_EXE_dunnock")));
    }
}
