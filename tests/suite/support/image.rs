use std::{
    fs::{self, Permissions},
    path::{Path, PathBuf},
};

/// A folder's files, held in memory. Writing them out is far quicker than running the commands that made them.
pub struct Image(Vec<(PathBuf, Permissions, Option<Vec<u8>>)>);

impl Image {
    pub fn of(folder: &Path) -> Self {
        let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().map(Result::unwrap).map(|entry| {
            assert!(!entry.path_is_symlink(), "an image holds no links");
            let content = entry.file_type().is_file().then(|| fs::read(entry.path()).unwrap());
            (entry.path().strip_prefix(folder).unwrap().into(), entry.metadata().unwrap().permissions(), content)
        });
        Self(entries.collect())
    }

    pub fn write_to(&self, folder: &Path) {
        for (path, permissions, content) in &self.0 {
            let path = folder.join(path);
            content.as_ref().map_or_else(|| fs::create_dir(&path), |content| fs::write(&path, content)).unwrap();
            fs::set_permissions(path, permissions.clone()).unwrap();
        }
    }
}
