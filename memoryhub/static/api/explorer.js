// Without `validatorUrl: null`, the page would send the document's address to an outside validator.
SwaggerUIBundle({ url: "/v1/openapi.json", dom_id: "#explorer", validatorUrl: null, deepLinking: true });
