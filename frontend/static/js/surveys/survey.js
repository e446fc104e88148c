// The addresses of the survey whose page this is.

import { API, HERE } from "../api.js";
import { $ } from "../dom.js";

const { path } = $("#survey").dataset;
export const SURVEY_API = `${API}/${path}`;
export const SURVEY_PAGE = `${HERE}/${path}`;
