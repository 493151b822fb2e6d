# shellcheck shell=sh
# Runs a recipe of docs/recipes.md, taken from the page itself.

# cook HEADING: runs the block under it. The tests are root already, so sudo has nothing to do.
cook() {
	{
		echo 'sudo() { "$@"; }'
		awk -v heading="## $1" '/^## / { here = $0 == heading } here && /^```$/ { exit }
			inside { print } here && /^```sh$/ { inside = 1 }' "$ROOT/docs/recipes.md"
	} >recipe
	has lockstep recipe
	printf 'all:\n\tsleep 2\ncheck:\n\tsleep 2\n' >Makefile
	exits 0 env -u MAKEFLAGS -u MAKELEVEL sh -e recipe
}
