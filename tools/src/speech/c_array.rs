//! A model as C source, for firmware.

use std::io::Write;

use anyhow::{Result, ensure};
use dunnock_core::format::SECTION_ALIGNMENT;

/// Writes a header that defines the array `name`, and `NAME_WORKSPACE_BYTES`.
pub fn write_c_array(output: &mut dyn Write, name: &str, model: &[u8], workspace: usize) -> Result<()> {
    let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    ensure!(is_identifier, "`{name}` is not a C name: use letters, digits and _, and start with a letter");
    let upper = name.to_ascii_uppercase();
    writeln!(output, "/* A Dunnock model. Include it in one file, and open it with dunnock_model_open. */")?;
    writeln!(output, "#ifndef {upper}_H\n#define {upper}_H\n")?;
    writeln!(output, "/* Enough on any processor, with default settings and empty lists. */")?;
    writeln!(output, "#define {upper}_WORKSPACE_BYTES {workspace}u\n")?;
    writeln!(output, "#ifdef _MSC_VER\n__declspec(align({SECTION_ALIGNMENT}))\n#else")?;
    writeln!(output, "__attribute__((aligned({SECTION_ALIGNMENT})))\n#endif")?;
    writeln!(output, "static const unsigned char {name}[{}] = {{", model.len())?;
    for line in model.chunks(28) {
        line.iter().try_for_each(|byte| write!(output, "{byte},"))?;
        writeln!(output)?;
    }
    Ok(writeln!(output, "}};\n\n#endif")?)
}
