mod advice;
mod diff;
mod edit;
