import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    files: ["site/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      // The scripts share one scope, since a page opened from disk may not load modules. tsc sees them together, and
      // finds undefined names.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "prefer-const": "error",
      strict: ["error", "global"],
    },
  },
];
