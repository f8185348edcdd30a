mod edit;
mod templates;
