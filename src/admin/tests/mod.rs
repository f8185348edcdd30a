mod advice;
mod diff;
mod edit;
mod forge;
mod passkeys;
