//! Files that hold secrets, and so are for their owner alone.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

#[cfg(windows)]
pub(crate) use platform::copy_access;
pub(crate) use platform::restrict_to_owner;

/// Makes a file that only this user can open. It fails if the file exists.
pub(crate) fn create(path: &Path) -> io::Result<File> {
    platform::create(OpenOptions::new().write(true).create_new(true), path)
}

#[cfg(unix)]
mod platform {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    use super::{File, OpenOptions, Path, io};

    const OWNER_ONLY: u32 = 0o600;

    pub(super) fn create(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        options.mode(OWNER_ONLY).open(path)
    }

    pub(crate) fn restrict_to_owner(path: &Path) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(OWNER_ONLY))
    }
}

#[cfg(windows)]
mod platform {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_permissions::constants::SeObjectType::SE_FILE_OBJECT;
    use windows_permissions::constants::SecurityInformation;
    use windows_permissions::utilities::current_process_sid;
    use windows_permissions::wrappers::{GetNamedSecurityInfo, SetNamedSecurityInfo};
    use windows_permissions::{LocalBox, SecurityDescriptor};

    use super::{File, OpenOptions, Path, io};

    /// A new file starts with its folder's access list, so it is not shared until that is replaced.
    pub(super) fn create(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
        let file = options.share_mode(0).open(path)?;
        restrict_to_owner(path).map(|()| file)
    }

    pub(crate) fn restrict_to_owner(path: &Path) -> io::Result<()> {
        // One entry, which allows (A) this user full access (FA).
        let descriptor: LocalBox<SecurityDescriptor> =
            format!("D:(A;;FA;;;{})", current_process_sid()?).parse()?;
        set_access(path, &descriptor)
    }

    /// Opens `to` to just those who may open `from`.
    pub(crate) fn copy_access(from: &Path, to: &Path) -> io::Result<()> {
        let descriptor = GetNamedSecurityInfo(from, SE_FILE_OBJECT, SecurityInformation::Dacl)?;
        set_access(to, &descriptor)
    }

    /// A protected list inherits nothing from the folder.
    fn set_access(path: &Path, descriptor: &SecurityDescriptor) -> io::Result<()> {
        let parts = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;
        SetNamedSecurityInfo(path, SE_FILE_OBJECT, parts, None, None, descriptor.dacl(), None)
    }
}
