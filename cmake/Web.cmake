# Bundles the web page, for cli/serve/page_assets.cpp to embed. Defines the target `web`.
find_program(NPM npm REQUIRED)
set(web_source ${PROJECT_SOURCE_DIR}/web)
set(web_bundle ${PROJECT_BINARY_DIR}/web)

set(web_packages ${web_source}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${web_packages}
  COMMAND ${NPM} ci --include=dev --loglevel=error --prefer-offline
  DEPENDS ${web_source}/package.json ${web_source}/package-lock.json
  WORKING_DIRECTORY ${web_source} COMMENT "Installing the web page's npm packages")

file(GLOB_RECURSE web_inputs CONFIGURE_DEPENDS ${web_source}/src/*)
set(web_assets index.html main.js style.css icon.svg inter-latin-wght-normal.woff2)
list(TRANSFORM web_assets PREPEND ${web_bundle}/)
add_custom_command(OUTPUT ${web_assets}
  COMMAND node_modules/.bin/esbuild src/index.html src/main.tsx src/style.css src/icon.svg
    --bundle --minify --format=esm --log-level=warning --outdir=${web_bundle} --asset-names=[name]
    --loader:.html=copy --loader:.svg=copy --loader:.woff2=file
  DEPENDS ${web_packages} ${web_inputs} ${web_source}/tsconfig.json
  WORKING_DIRECTORY ${web_source} COMMENT "Bundling the web page" VERBATIM)
add_custom_target(web DEPENDS ${web_assets})

add_dependencies(tarn_command web)
set_source_files_properties(serve/page_assets.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS --embed-dir=${web_bundle} OBJECT_DEPENDS "${web_assets}")
