# shellcheck shell=sh
# Runs a recipe of docs/recipes.md, taken from the page itself.

# write_recipe HEADING: puts the block under it in the file recipe. The tests are root already, so
# sudo has nothing to do.
write_recipe() {
	{
		echo 'sudo() { "$@"; }'
		awk -v heading="## $1" '/^## / { here = $0 == heading } here && /^```$/ { exit }
			inside { print } here && /^```sh$/ { inside = 1 }' "$ROOT/docs/recipes.md"
	} >recipe
	has lockstep recipe
}

# cook HEADING: runs it.
cook() {
	write_recipe "$1"
	printf 'all:\n\tsleep 2\ncheck:\n\tsleep 2\n' >Makefile
	exits 0 env -u MAKEFLAGS -u MAKELEVEL sh -e recipe
}
