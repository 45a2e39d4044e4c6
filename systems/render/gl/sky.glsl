// The background: air, sun, clouds, stars and a planet, each if the theme has it.

#ifdef VERTEX
layout(location = 0) in vec2 corner;
out vec3 ray;

void main() {
    vec2 clip = 2.0 * corner - 1.0;
    ray = vec3(clip.x / eye_to_clip[0][0], clip.y / eye_to_clip[1][1], -1.0) * mat3(world_to_eye);
    gl_Position = vec4(clip, 1.0, 1.0);
}
#else
uniform float clouds_above, clouds_below, stars;
in vec3 ray;
out vec4 pixel;

vec3 scramble(vec3 cell) {
    cell = fract(cell * vec3(0.1031, 0.1172, 0.0973));
    cell += dot(cell, cell.yzx + 31.7);
    return fract((cell.xxy + cell.yzz) * cell.zyx);
}

void main() {
    vec3 d = normalize(ray);
    vec3 light = air(d);
    float toward = max(dot(d, sun), 0.0);
#if STARS
    vec3 cell = floor(d * 60.0), luck = scramble(cell);
    float away = length(d - normalize(cell + 0.3 + 0.4 * luck)) * picture_size.y * eye_to_clip[1][1] * 0.5;
    float bright = pow(scramble(cell + 17.0).x, 14.0) * saturate(0.6 + picture_size.y / 900.0 - away);
    light += stars * bright * mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.85, 0.7), luck.y)
        * (PLANET == 1 ? 1.0 : saturate(3.0 * d.y - 0.25));
#endif
#if PLANET
    const vec3 middle = normalize(vec3(0.3, -1.0, -0.36));
    const float radius = 0.8;  // its centre is at distance 1
    float along = dot(d, middle), miss = length(middle - max(along, 0.0) * d) - radius;
    vec3 n = normalize(d * (along - sqrt(max(radius * radius - 1.0 + along * along, 0.0))) - middle);
    vec2 place = n.xz * 0.9 + vec2(0.31, time * 0.0015);
    vec3 surface = mix(vec3(0.015, 0.08, 0.27), vec3(0.05, 0.19, 0.24), smoothstep(0.6, 0.66, texture(noise, place).r));
    surface = mix(surface, vec3(0.62, 0.72, 0.9), 0.8 * smoothstep(0.46, 0.85, texture(noise, place * 1.7 + 0.4).r));
    surface *= 0.12 + 0.6 * saturate(dot(n, sun) + 0.2);
    const vec3 halo = vec3(0.12, 0.33, 0.8);
    light = mix(mix(surface, halo, exp(min(miss, 0.0) * 45.0) * 0.85), light + 0.85 * halo * exp(-max(miss, 0.0) * 150.0),
        smoothstep(-0.001, 0.001, miss));
#else
    float steep = abs(d.y);
    vec2 place = d.xz / (steep + 0.14) * (d.y > 0.0 ? 0.13 : 0.2) + vec2(time * 0.002, 0.37);
    float puff = texture(noise, place).r;
    float lit = saturate(0.62 + 5.0 * (puff - texture(noise, place + sun.xz * 0.012).r));
    float cover = d.y > 0.0 ? clouds_above * smoothstep(0.52, 0.74, puff) : clouds_below * smoothstep(0.32, 0.68, puff);
    vec3 cloud = mix(mix(horizon, nadir, 0.4), 0.5 * horizon + 0.55 * sunlight + 0.1, lit);
    light = mix(light, cloud, cover * smoothstep(0.01, 0.22, steep));
    light += sunlight * 0.25 * pow(toward, 24.0) * saturate(8.0 * d.y);
#endif
    light += sunlight * (3.0 * smoothstep(0.9993, 0.9996, toward) + 0.4 * pow(toward, 400.0));
    float dither = fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698))) - 0.5;  // against bands in the gradient
    pixel = vec4(displayed(light) + dither / 255.0, 1.0);
}
#endif
